"""Consent, erasure, export, and the audit log that records them."""
