"""What the tenant's retention would delete, if a caller were put to sleep now."""

from datetime import UTC, datetime

from earmark.engine.engine import Engine
from earmark.engine.operations.forgetting import listed
from earmark.inspector.shapes import Expiring
from earmark_pipelines.forgetting.plan import Plan, for_records
from earmark_pipelines.sleep.retention import Retention, expired


def expiring(engine: Engine, tenant: str, name: str) -> Expiring:
    rules, plan = Retention(**engine.settings.policy_of(tenant).retention.model_dump()), Plan()
    if (rules.days, rules.retired_days) != (None, None) and (caller := engine.store.caller_named(tenant, name)):
        with engine.memories.of(caller) as memory:
            plan = for_records(memory, expired(memory, rules, datetime.now(UTC)))
    return Expiring(records=len(plan.erased), erased=listed(plan.lost), changed=listed(plan.changed))
