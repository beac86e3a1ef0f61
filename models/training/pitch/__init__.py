"""Trains the network in the pitch tracker for phone lines."""
