"""Whose certificates are trusted on the way to a sidecar or a Qdrant server."""

import os
import ssl
from functools import lru_cache
from pathlib import Path

import certifi

from earmark.errors import EarmarkError


def trusting(ca_file: str | Path | None) -> ssl.SSLContext:
    """Only the CAs in `ca_file`, else those that SSL_CERT_FILE or SSL_CERT_DIR name, else the usual ones."""
    try:
        return _context(ca_file or None, (os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")))
    except OSError as error:
        message = f"Cannot read the CA file {ca_file} ({error.strerror}). It must hold certificates as PEM."
        raise EarmarkError("bad_ca_file", message) from None


@lru_cache(maxsize=8)  # loading takes tens of milliseconds, on an agent's event loop
def _context(ca_file: str | Path | None, named_by_environment: tuple[str | None, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file and os.path.expanduser(ca_file))  # noqa: PTH111
    if not (ca_file or any(named_by_environment)):
        context.load_verify_locations(certifi.where())  # some Pythons, as on macOS, find none in the system
    return context
