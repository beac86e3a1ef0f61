"""Commands for whoever runs a sidecar: serving, checking, backups, keys and corrections."""
