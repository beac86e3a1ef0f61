"""Work that no reply waits for: fusion, indexing, sleep, scrubbing, reading again, and learning from feedback."""
