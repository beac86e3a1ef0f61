"""A sidecar's place among others that share a ledger, and moving a folder's ledger there."""
