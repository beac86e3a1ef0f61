"""One sidecar's place in a fleet: its heartbeat, its leases, and the notices that it sends and gets.

Times are PostgreSQL's, so the sidecars' clocks need not agree. One thread calls these, `check_lease` aside.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import Connection, Double, String, bindparam, cast, delete, extract, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from earmark.errors import EarmarkError
from earmark.store.ledger.callers import new_id
from earmark.store.ledger.database import Database
from earmark.store.ledger.schema import calls, leases, meta, notices, sidecars, tenants

NOW = cast(extract("epoch", func.clock_timestamp()), Double)
_LAYOUT = select(meta.c.value).where(meta.c.name == "fleet")
_HOLDER = (
    select(calls.c.digest, leases.c.holder)
    .outerjoin(leases, leases.c.name == calls.c.digest)
    .where(calls.c.id == bindparam("call"))
)
_NOTICES = select(notices.c.id, notices.c.tenant, notices.c.caller, tenants.c.id.is_(None)).outerjoin(
    tenants, tenants.c.id == notices.c.tenant
)


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    tenant: str
    caller: str | None
    tenant_erased: bool


@dataclass(frozen=True, slots=True)
class News:
    lost: set[str]  # leases
    notices: list[Notice]
    deaths: int
    joined: bool  # it was not a member until this beat, so nobody has been sending it notices


class Membership:
    def __init__(
        self, database: Database, lease_s: float, layout: str, on_new_era: Callable[[Connection], None]
    ) -> None:
        """`layout` names the settings on which a fleet must agree. `era` is new whenever they change."""
        self._database = database
        self._lease_s = lease_s
        self.id = new_id()
        self._held: set[str] = set()
        with database.read() as sql:
            agreed = _agreed_on(sql, layout)
        if agreed is None:
            with database.write() as sql:
                agreed = _agreed_on(sql, layout) or _begin_era(sql, layout, on_new_era)
        self._agreed = agreed
        self.era = self._agreed.decode().partition(" ")[0]
        database.check_lease = self.check_lease

    def beat(self, url: str) -> News:
        """Joins or stays in the fleet, and buries its dead."""
        with self._database.statements() as sql:
            renewal = update(sidecars).where(sidecars.c.id == self.id).values(alive_until=NOW + self._lease_s)
            # Read first, so that leases which went with this sidecar's row are never taken for ones that another took.
            own = set(sql.scalars(select(leases.c.name).where(leases.c.holder == self.id)))
            if joined := not sql.execute(renewal).rowcount:
                own.clear()
                self._join(url)
            deaths = _bury(sql)
            if unwanted := own - self._held:  # released while PostgreSQL was away
                self._delete_leases(sql, unwanted)
            unread = [Notice(*row) for row in sql.execute(_NOTICES.where(notices.c.sidecar == self.id))]
            return News(self._held - own, unread, deaths, joined)

    def leave(self) -> None:
        with self._database.statements() as sql:
            sql.execute(delete(sidecars).where(sidecars.c.id == self.id))

    def claim(self, name: str, *, by_force: bool = False) -> bool:
        member = select(literal(name), sidecars.c.id).where(sidecars.c.id == self.id)
        claim = insert(leases).from_select(["name", "holder"], member.with_for_update(read=True, key_share=True))
        only_own = None if by_force else leases.c.holder == self.id
        claim = claim.on_conflict_do_update(index_elements=["name"], set_={"holder": self.id}, where=only_own)
        with self._database.statements() as sql:
            if claimed := sql.scalar(claim.returning(leases.c.name)) is not None:
                self._held.add(name)
        return claimed

    def release(self, name: str) -> None:
        if name in self._held:
            self._held.remove(name)
            with self._database.statements() as sql:
                self._delete_leases(sql, [name])

    def other_holder(self, name: str) -> str | None:
        """The URL of another sidecar that holds this lease."""
        holder = select(sidecars.c.url).join(leases).where(leases.c.name == name, sidecars.c.id != self.id)
        with self._database.statements() as sql:
            url: str | None = sql.scalar(holder)
            return url

    def check_lease(self, sql: Connection, call: str) -> None:
        """Run within a write. Whoever takes a call over opens it under its caller's lock, so sees all that passed."""
        row = sql.execute(_HOLDER, {"call": call}).first()
        if row and row.digest in self._held and row.holder != self.id:
            raise _call_moved()

    def send(self, tenant: str, caller: str | None) -> list[str]:
        """A notice for each of the others. Gives their ids."""
        each = select(func.concat(new_id(), sidecars.c.id), sidecars.c.id, literal(tenant), literal(caller, String))
        others = each.where(sidecars.c.id != self.id).with_for_update(read=True, key_share=True)
        with self._database.statements() as sql:
            return list(sql.scalars(insert(notices).from_select(list(notices.c), others).returning(notices.c.id)))

    def any_unread(self, ids: Collection[str]) -> bool:
        with self._database.statements() as sql:
            return sql.scalar(select(notices.c.id).where(notices.c.id.in_(ids)).limit(1)) is not None

    def acknowledge(self, ids: Collection[str]) -> None:
        with self._database.statements() as sql:
            sql.execute(delete(notices).where(notices.c.id.in_(ids)))

    def _join(self, url: str) -> None:
        with self._database.write_for() as sql:
            if sql.scalar(_LAYOUT) != self._agreed:
                raise _mismatch()
            sql.execute(insert(sidecars).values(id=self.id, url=url, alive_until=NOW + self._lease_s))

    def _delete_leases(self, sql: Connection, names: Collection[str]) -> None:
        sql.execute(delete(leases).where(leases.c.name.in_(names), leases.c.holder == self.id))


def check_held_by(member: str, sql: Connection, call: str) -> None:
    """As `check_lease`, for a worker, which writes only for calls whose leases its sidecar has taken."""
    if (row := sql.execute(_HOLDER, {"call": call}).first()) and row.holder != member:
        raise _call_moved()


def _call_moved() -> EarmarkError:
    return EarmarkError("call_moved", "This sidecar no longer has the call. Reopen it.", 503)


def _bury(sql: Connection) -> int:
    """Their leases and notices go with them."""
    return sql.execute(delete(sidecars).where(sidecars.c.alive_until < NOW)).rowcount


def _agreed_on(sql: Connection, layout: str) -> bytes | None:
    agreed: bytes | None = sql.scalar(_LAYOUT)
    return agreed if agreed and agreed.decode().partition(" ")[2] == layout else None


def _begin_era(sql: Connection, layout: str, on_new_era: Callable[[Connection], None]) -> bytes:
    _bury(sql)
    if sql.scalar(select(func.count()).select_from(sidecars)):
        raise _mismatch()
    agreed = f"{new_id()[:8]} {layout}".encode()
    sql.execute(delete(meta).where(meta.c.name == "fleet"))
    sql.execute(insert(meta).values(name="fleet", value=agreed))
    on_new_era(sql)
    return agreed


def _mismatch() -> EarmarkError:
    message = (
        "The fleet differs from this sidecar in embedding.model, or in having a fleet.qdrant_url. "
        "To change either, stop every sidecar first."
    )
    return EarmarkError("fleet_mismatch", message, 503)
