"""What the caller and the business are dealing with: read from each turn, and folded across calls."""
