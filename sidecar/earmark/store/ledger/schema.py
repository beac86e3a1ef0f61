"""The ledger's tables as they are today. Any change here needs a migration, and a test holds the two together.

Ids are random. `digest` columns are keyed HMACs, and `sealed` columns are encrypted under the caller's key.
Times in the clear are the server's, in seconds since 1970; the times of calls are sealed.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

metadata = MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "fk": "fk_%(table_name)s_%(column_0_name)s"},
)


def _owned_by(name: str, target: str, nullable: bool = False) -> Column[str]:
    return Column(name, String, ForeignKey(target, ondelete="CASCADE"), nullable=nullable)


meta = Table(
    "meta",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

tenants = Table(
    "tenants",
    metadata,
    Column("id", String, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("refused", Integer, nullable=False, default=0),  # the consent switches that are off for all its callers
    Column("learned", LargeBinary),  # what feedback has taught of the recall channels' weights
)

# A caller's switches that are off. It outlives a forget, or forgetting someone would turn their memory back on.
consents = Table(
    "consents",
    metadata,
    Column("digest", String, primary_key=True),  # the caller's
    _owned_by("tenant", "tenants.id"),
    Column("refused", Integer, nullable=False),
)

# Calls and turns that were forgotten, which `remember` does not take again.
tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", String, primary_key=True),
    _owned_by("tenant", "tenants.id"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("tenant", "tenants.id"),
    Column("digest", String, nullable=False),
    Column("scope", String, nullable=False),
    Column("created_at", Double, nullable=False),
    Index("api_keys_by_digest", "digest", unique=True),
)

callers = Table(
    "callers",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("tenant", "tenants.id"),
    Column("digest", String, nullable=False),
    Column("wrapped_key", LargeBinary, nullable=False),
    Column("sealed", LargeBinary, nullable=False),  # the host's name for this caller
    Column("generation", Integer, nullable=False),  # raised by every change to the caller's records
    Column("erased_generation", Integer, nullable=False),  # the last change that removed or reworded one
    Column("held_until", Double),  # set for the stand-in who holds an unverified call
    Column("withdrawn", Integer, nullable=False, default=0),  # switches turned off, whose data has yet to be deleted
    Column("slept_at", Double, nullable=False),
    Column("look_at", Double),  # when the change feed is next to look at them: 0 after any change
    Index("callers_by_look", "tenant", "look_at"),
    Index("callers_by_withdrawal", "withdrawn"),
    Index("callers_by_sleep", "slept_at"),
    Index("callers_by_digest", "digest", unique=True),
    Index("callers_by_expiry", "held_until"),
)

calls = Table(
    "calls",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("caller", "callers.id"),
    Column("digest", String, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("revision", Integer, nullable=False),  # raised by every change to the call's turns
    Column("fusion_due", Boolean, nullable=False),
    Index("calls_by_digest", "digest", unique=True),
    Index("calls_by_caller", "caller"),
    Index("calls_by_fusion", "fusion_due"),
)

# The journal. `kind` is "turn", "imported" for a claim from the host's records, "note", or "primer" for one that was
# sent. Only a turn and a primer have a call.
records = Table(
    "records",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("caller", "callers.id"),
    _owned_by("call", "calls.id", nullable=True),
    Column("kind", String, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("fused", Boolean, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("collection", String, nullable=False),
    Column("model", String),
    Column("sealed_vectors", LargeBinary),
    Column("sealed_views", LargeBinary),
    Index("records_by_generation", "caller", "generation"),
    Index("records_by_call", "call"),
)

MEMORY_KINDS = ("turn", "imported")  # the other kinds are drawn from these, and no receipt counts them

# Records on which the index may disagree with the ledger.
outbox = Table(
    "outbox",
    metadata,
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("record", String, nullable=False),
)

# It outlives what it speaks of, so it has no owner.
audit = Table(
    "audit",
    metadata,
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("event", String, nullable=False),
    Column("mac", String, nullable=False),
)

# The members of a fleet. One that is past `alive_until` is taken for dead, and its leases are free.
sidecars = Table(
    "sidecars",
    metadata,
    Column("id", String, primary_key=True),
    Column("url", String, nullable=False),
    Column("alive_until", Double, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", String, primary_key=True),
    _owned_by("holder", "sidecars.id"),
)

# What one sidecar of a fleet has yet to drop from its caches. The sender waits until the row is gone.
notices = Table(
    "notices",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("sidecar", "sidecars.id"),
    Column("tenant", String, nullable=False),
    Column("caller", String),
)

# Calls that are live, or were cut off and may be reopened. A row outlives a forget, so that a reconnection is refused.
open_calls = Table(
    "open_calls",
    metadata,
    Column("digest", String, primary_key=True),
    Column("call", String, nullable=False),
    Column("forgotten", Boolean, nullable=False),
    Column("until", Double, nullable=False),
    Index("open_calls_by_call", "call"),
)

# The tenants whose change feed is on. It holds the events after `dropped_to`, up to `last`.
feeds = Table(
    "feeds",
    metadata,
    Column("tenant", String, ForeignKey("tenants.id", ondelete="CASCADE"), primary_key=True),
    Column("era", String, nullable=False),  # part of each cursor. A restore changes it
    Column("telling", Integer, nullable=False),  # raised to tell everything again
    Column("last", BigInteger, nullable=False),
    Column("dropped_to", BigInteger, nullable=False),
    Column("read_to", BigInteger, nullable=False),  # the cursor that was last given to `/v1/changes`, and when
    Column("read_at", Double, nullable=False),
)

# What the feed has told of each caller. A row that has lost its caller is a `caller.forgotten` that is yet to be told.
told = Table(
    "told",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("tenant", "feeds.tenant"),
    Column("caller", String, ForeignKey("callers.id", ondelete="SET NULL")),
    Column("sealed_name", LargeBinary, nullable=False),  # under the feed's key, since it must outlive the caller's
    Column("sealed", LargeBinary),
    Column("erased", Boolean, nullable=False),  # some of their words have gone since
    Column("reason", String),  # why the caller went
    Index("told_by_caller", "caller", "tenant", unique=True),
)

# A `caller.forgotten` has no caller, and is sealed under the feed's key.
events = Table(
    "events",
    metadata,
    Column("tenant", String, ForeignKey("feeds.tenant", ondelete="CASCADE"), primary_key=True),
    Column("sequence", BigInteger, primary_key=True, autoincrement=False),
    _owned_by("caller", "callers.id", nullable=True),
    Column("type", String, nullable=False),
    Column("day", Integer, nullable=False),  # since 1970. The hour would show when somebody called
    Column("sealed", LargeBinary, nullable=False),  # ids and a time
    Column("sealed_content", LargeBinary),
    Column("emptied", Boolean, nullable=False),  # an erasure took its content, which is to be worked out again
    Index("events_by_caller", "caller"),
    Index("events_by_emptiness", "tenant", "emptied"),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", String, primary_key=True),
    _owned_by("tenant", "feeds.tenant"),
    Column("sealed", LargeBinary, nullable=False),  # its address, types and secrets, under the feed's key
    Column("delivered", BigInteger, nullable=False),
    Column("failures", Integer, nullable=False),  # in a row
    Column("retry_at", Double, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("trouble", String),
)
