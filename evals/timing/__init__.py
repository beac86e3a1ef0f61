"""Delays. Run each on a quiet machine."""
