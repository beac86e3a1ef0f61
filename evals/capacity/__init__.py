"""Memory, disk and load, with many calls and callers. Run each on a quiet machine."""
