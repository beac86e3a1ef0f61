"""The data folder, and its backups."""
