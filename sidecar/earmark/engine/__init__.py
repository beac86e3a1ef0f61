"""A running sidecar, less its sockets. `engine.py` wires the parts, and each folder imports only those below it."""
