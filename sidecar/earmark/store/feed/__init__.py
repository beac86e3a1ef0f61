"""The ledger's part in the change feed: its events, what has been told of each caller, and its webhooks."""
