"""Tenants and their API keys. Only a keyed digest of a key is stored."""

import secrets
import threading
import time
from dataclasses import asdict, dataclass

from sqlalchemy import delete, insert, select

from earmark.store.keys.key_files import new_api_key
from earmark.store.keys.vault import Vault
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import api_keys, tenants
from earmark.store.privacy import audit

DEFAULT_TENANT = "default"
DEFAULT_KEY_ID = "default"


@dataclass(frozen=True, slots=True)
class Access:
    id: str
    tenant: str
    scope: str
    created_at: float

    def manages(self, tenant: str) -> bool:
        """An admin manages its own tenant's keys, and the default tenant's admins manage everyone's."""
        return self.scope == "admin" and self.tenant in (tenant, DEFAULT_TENANT)


class ApiKeys:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault
        self._reloading = threading.Lock()  # or an older view could be put in place after a newer one
        self.reload()

    def check(self, key: str) -> Access | None:
        """From memory, so it never blocks."""
        return self._by_digest.get(self._vault.digest("api_key", key))

    def every(self) -> list[Access]:
        return sorted(self._by_digest.values(), key=lambda key: (key.tenant, key.created_at))

    def issue(self, tenant: str, scope: str, replacing: str | None = None, by: str | None = None) -> tuple[Access, str]:
        """Makes the tenant too, if it is new. The key is returned this once."""
        key = new_api_key()
        return self._put(replacing or secrets.token_hex(6), tenant, scope, key, by), key

    def revoke(self, key_id: str, by: str | None = None) -> None:
        with self._database.write_for(api_keys.name) as sql:
            if tenant := sql.scalar(delete(api_keys).where(api_keys.c.id == key_id).returning(api_keys.c.tenant)):
                audit.record(sql, self._vault, "key_revoked", tenant, key=key_id, by=by)
        self.reload()

    def set_default(self, key: str) -> None:
        """Replaces the key that the last start was given, so changing EARMARK_API_KEY revokes the old one."""
        if self.check(key) is None:
            self._put(DEFAULT_KEY_ID, DEFAULT_TENANT, "admin", key, None)

    def reload(self) -> None:
        with self._reloading, self._database.read() as sql:
            rows = sql.execute(select(api_keys))
            self._by_digest = {row.digest: Access(row.id, row.tenant, row.scope, row.created_at) for row in rows}

    def _put(self, key_id: str, tenant: str, scope: str, key: str, by: str | None) -> Access:
        access = Access(key_id, tenant, scope, time.time())
        with self._database.write_for(api_keys.name) as sql:
            if sql.scalar(select(tenants.c.id).where(tenants.c.id == tenant)) is None:
                sql.execute(insert(tenants).values(id=tenant, created_at=access.created_at))
            existed = sql.execute(delete(api_keys).where(api_keys.c.id == key_id)).rowcount
            sql.execute(insert(api_keys).values(**asdict(access), digest=self._vault.digest("api_key", key)))
            audit.record(sql, self._vault, "key_rotated" if existed else "key_created", tenant, key=key_id, by=by)
        self.reload()
        return access
