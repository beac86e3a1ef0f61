"""The parts of a caller's working set, each kept up to date as turns arrive."""
