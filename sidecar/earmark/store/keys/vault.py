"""Keys. The master key only wraps others, so it can be replaced without touching what they seal."""

import hashlib
import hmac
import os
from contextlib import suppress

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, bindparam, insert, select, update

from earmark.errors import EarmarkError
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import callers, meta

KEY_BYTES = 32
NONCE_BYTES = 12
DIGEST_KEY, AUDIT_LINK = "digest_key", "audit_head"  # rows of `meta`


class Seal:
    """AES-256-GCM. `place` names where a value belongs, so that it can't be opened from another row."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._cipher = AESGCM(key)

    def close(self, plain: bytes, place: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, place.encode())

    def open(self, sealed: bytes, place: str) -> bytes:
        return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place.encode())

    def secret_bytes(self, purpose: bytes, count: int) -> bytes:
        """Always the same for one key and purpose, and no clue to the key."""
        return hashlib.shake_256(hmac.digest(self._key, purpose, "sha256")).digest(count)


class Vault:
    def __init__(self, database: Database, master_keys: str) -> None:
        """While a rotation is unfinished there are two master keys, a line each, and either may be the one in force."""
        with database.write_for(DIGEST_KEY) as sql:
            wrapped = sql.scalar(select(meta.c.value).where(meta.c.name == DIGEST_KEY))
            for master_key in master_keys.split():
                with suppress(InvalidTag, ValueError):
                    self._master = Seal(bytes.fromhex(master_key))
                    self._digest_key = self._master.open(wrapped or self.new_wrapped_key(DIGEST_KEY), DIGEST_KEY)
                    self.master_key = master_key
                    break
            else:
                raise EarmarkError(
                    "wrong_master_key",
                    "The master key does not open this ledger. Restore the master.key or EARMARK_MASTER_KEY "
                    "that it was made with, or last rotated to.",
                )
            if wrapped is None:
                first = {DIGEST_KEY: self._master.close(self._digest_key, DIGEST_KEY), AUDIT_LINK: self.audit_link("")}
                sql.execute(insert(meta), [{"name": name, "value": value} for name, value in first.items()])

    def digest(self, *parts: str) -> str:
        """Keyed, because a plain hash of a phone number or a PIN is reversed in seconds."""
        return hmac.digest(self._digest_key, orjson.dumps(parts), "sha256").hex()

    def audit_link(self, mac: str) -> bytes:
        return bytes.fromhex(self.digest(AUDIT_LINK, mac))

    def new_wrapped_key(self, owner: str) -> bytes:
        return self._master.close(os.urandom(KEY_BYTES), owner)

    def unwrap(self, wrapped: bytes, owner: str) -> Seal:
        return Seal(self._master.open(wrapped, owner))

    def rewrap(self, sql: Connection, master_key: str) -> None:
        """Puts every key under another master key. Afterwards this vault opens no caller."""
        new = Seal(bytes.fromhex(master_key))
        sql.execute(update(meta).where(meta.c.name == DIGEST_KEY).values(value=new.close(self._digest_key, DIGEST_KEY)))
        rows = [
            {"owner": owner, "wrapped_key": new.close(self._master.open(wrapped, owner), owner)}
            for owner, wrapped in sql.execute(select(callers.c.id, callers.c.wrapped_key))
        ]
        if rows:
            sql.execute(update(callers).where(callers.c.id == bindparam("owner")), rows)
