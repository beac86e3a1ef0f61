"""Commands that read or change callers' memories."""
