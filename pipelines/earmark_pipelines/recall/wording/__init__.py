"""A primer's lines, and its budget. `composition.py` is where it is cut to fit."""
