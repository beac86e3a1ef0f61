"""Reads a turn once, into one record. Whatever differs between languages is in `packs/` or in the model's training."""
