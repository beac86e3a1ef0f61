"""Trains the engram's encoder and decoder."""
