"""The SQL database that is the truth: its tables, its transactions, and the sealed rows of callers and records."""
