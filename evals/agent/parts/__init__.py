"""The questions, the LLM and the scoring that these measures share. Nothing here is a command."""
