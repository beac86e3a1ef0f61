"""What several measures use: corpora, load, and sidecars to measure. Nothing here is a command."""
