"""What feedback, sleep, noise and the index's veil do to a memory."""
