"""Measures of quality on text that nobody here wrote. `python -m evals --help` lists them."""
