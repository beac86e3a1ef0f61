"""Qdrant, embedded or on a server. It holds veiled vectors, only proposes, and can be made again from the ledger."""
