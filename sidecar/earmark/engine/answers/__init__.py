"""Reads a caller's memory into the shapes that hosts get. Nothing here writes."""
