"""Trains the model that hears a manner in a voice, for engrams."""
