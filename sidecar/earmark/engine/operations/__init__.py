"""What a host or an admin asks for in one request: the five verbs, matters, imports and administration."""
