"""From a turn's analysis, or an LLM's answer, to claims. `extraction.py` is where an allergy is read."""
