"""What a `forget` takes from a caller's memory, and what it leaves."""
