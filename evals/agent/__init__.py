"""What a real LLM makes of a primer, and of a call."""
