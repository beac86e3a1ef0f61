"""The master key, the keys that it wraps, and API keys: making, keeping and replacing them."""
