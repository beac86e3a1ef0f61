"""Recalled memories and intake's audit, as hosts see them."""

from dataclasses import asdict
from typing import Any

from earmark.store.keys.vault import Vault
from earmark.wire import inspection, verbs
from earmark.wire.base import OffTheRecord, Persona, Recalled, Source
from earmark_pipelines.claims import OPERATOR, Claim
from earmark_pipelines.derived import Derived
from earmark_pipelines.intake.admission import Audit
from earmark_pipelines.matters.summary import Line
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.memories import Item, said_at
from earmark_pipelines.recall.primer import Primer
from earmark_pipelines.records import Turn


def recalled(primer: Primer) -> list[Recalled]:
    return [
        Recalled(
            **memory_fields(m.item), text=m.text, score=round(m.score, 3), why=m.why, in_primer=m.id in primer.used
        )
        for m in primer.memories
    ]


def persona(primer: Primer) -> Persona:
    return Persona(shaped=bool(primer.persona_words), words=list(primer.persona_words))


def memory_fields(item: Item) -> dict[str, Any]:
    if isinstance(item, Turn | Derived):
        turns = item.turns if isinstance(item, Derived) else [item]
        rulings = {claim.record_id: claim for claim in item.rulings} if isinstance(item, Matter) else {}
        sources = [*map(source_of, turns), *map(source_of, rulings.values())]
    else:
        sources = [Source(call_id=s.call_id, turn_id=s.turn_id, record_id=s.record_id) for s in item.sources]
    by_staff = [source.record_id.startswith(OPERATOR) for source in sources if source.record_id]
    return {
        "id": item.id,
        "kind": "episode" if isinstance(item, Turn) else item.kind,
        "sources": sources,
        "said_at": said_at(item),
        "imported": not all(by_staff),
        "by_staff": any(by_staff),
    }


def source_of(said: Turn | Claim) -> Source:
    record_id = said.record_id if isinstance(said, Claim) else None
    return Source(call_id=said.call_id, turn_id=said.turn_id, record_id=record_id)


def matter(found: Matter) -> inspection.Matter:
    return inspection.Matter(
        **memory_fields(found),
        text=found.text,
        status=found.status,
        about=found.about,
        when=found.when,
        earlier=list(found.earlier),
        references=list(found.references),
        amounts=list(found.amounts),
        tried=[inspection.Attempt(step=each.step, worked=each.worked) for each in found.tried],
        history=[
            inspection.MatterEvent(text=event.text, at=event.source.said_at, source=source_of(event.source))
            for event in found.history
        ],
    )


def summary(lines: list[Line]) -> list[inspection.SummaryLine]:
    return [
        inspection.SummaryLine(
            part=line.part, text=line.text, sources=list(map(source_of, line.turns)), memory_id=line.memory_id
        )
        for line in lines
    ]


def turn_audit(audit: Audit, vault: Vault, tenant: str) -> verbs.TurnAudit:
    if audit.refusal:
        honoured = OffTheRecord(**asdict(audit.honoured)) if audit.honoured else None
        return verbs.TurnAudit(turn_id=audit.turn_id, stored=False, reason=audit.refusal, off_the_record=honoured)
    redactions = [
        {"category": found.category, "digest": vault.digest("redacted", tenant, found.value)}
        for found in audit.findings
    ]
    stages: list[dict[str, Any]] = [
        {"stage": "sanitise", "redactions": redactions},
        {"stage": "classify", "intent": audit.intent, "trust": audit.trust, "claims": audit.claims},
        {"stage": "embed", "model": audit.embedded_by},
        {"stage": "noise", "applied": audit.noise is not None, **(audit.noise or {})},
        {"stage": "persist"},
    ]
    return verbs.TurnAudit(turn_id=audit.turn_id, stored=True, reason=None, stages=stages)
