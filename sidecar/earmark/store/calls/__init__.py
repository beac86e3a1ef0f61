"""Writing to the ledger: calls and their turns, imported records, moves, and the queues of work that follow them."""
