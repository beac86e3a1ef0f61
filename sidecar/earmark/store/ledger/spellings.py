"""One rule for the ids of callers and calls: those that differ only in what can't be seen are one id.

The ledger may hold a caller or a call under another spelling, and even under two. Those are never merged: an id leads
to what is stored under its exact spelling, and only if there is nothing does the rule apply.
"""

import re
import unicodedata
from collections.abc import Sequence

from sqlalchemy import Connection, Table, select

from earmark.store.keys.vault import Vault
from earmark.store.ledger.schema import callers, calls, consents, open_calls

_INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_OTHER_SPACE = re.compile(r"[\xa0\u2007\u2009\u202f]")


def plain_spelling(written: str) -> str:
    return unicodedata.normalize("NFC", _OTHER_SPACE.sub(" ", _INVISIBLE.sub("", written))).strip() or written


def spellings(written: str) -> list[str]:
    """Those under which to look for it, in order. Most ids have only one."""
    plain = plain_spelling(written)
    return list(dict.fromkeys([written, plain, unicodedata.normalize("NFD", plain)]))


def caller_spelling(sql: Connection, vault: Vault, tenant: str, name: str) -> str:
    """Someone who has turned memory off has their switches and no row."""
    return _as_stored(sql, vault, ("caller", tenant), (callers, consents), name)


def caller_digest(sql: Connection, vault: Vault, tenant: str, name: str) -> str:
    return vault.digest("caller", tenant, caller_spelling(sql, vault, tenant, name))


def caller_locks(vault: Vault, tenant: str, name: str) -> list[str]:
    """Of whomever that name leads to, or would. All spellings of one id have the plain one's lock in common."""
    return [vault.digest("caller", tenant, spelling) for spelling in spellings(name)]


def call_spelling(sql: Connection, vault: Vault, tenant: str, call_id: str) -> str:
    return _as_stored(sql, vault, ("call", tenant), (calls, open_calls), call_id)


def _as_stored(sql: Connection, vault: Vault, kind: tuple[str, str], tables: Sequence[Table], written: str) -> str:
    if len(candidates := spellings(written)) == 1:
        return written
    for spelling in candidates:
        digest = vault.digest(*kind, spelling)
        if any(sql.scalar(select(table.c.digest).where(table.c.digest == digest)) for table in tables):
            return spelling
    return plain_spelling(written)
