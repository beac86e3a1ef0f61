"""Trains the heads that read states and feelings in a turn's words."""
