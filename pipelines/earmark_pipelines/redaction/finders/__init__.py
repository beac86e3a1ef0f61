"""A finder for each kind of secret. Each claims tokens of a scanned line."""
