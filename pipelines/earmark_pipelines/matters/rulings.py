"""What the host says of a matter. Each field is a claim, to be stored, exported and erased like its other records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

from earmark_pipelines.claims import Claim
from earmark_pipelines.dealings import Slot
from earmark_pipelines.matters.docket import Docket, File
from earmark_pipelines.matters.slots import spoken
from earmark_pipelines.matters.views import Matter, Status

DATE_LENGTH = len("2026-03-10")


def ruling(record_id: str, matter_id: str, fields: Mapping[str, str], at: datetime) -> list[Claim]:
    """`fields` always has the `kind`, so that the ruling still stands once the turns that it amends are gone."""
    said = Claim(id="", kind="matter", relation="", value="", said_at=at, record_id=record_id, amends=matter_id)
    return [
        replace(said, id=f"{record_id}-{n}", relation=name, value=value, ordinal=n)
        for n, (name, value) in enumerate(fields.items())
    ]


def changes(matter: Matter, fields: Mapping[str, str]) -> bool:
    """Not if the host's last word, with nothing said since, was the same. So a nightly sync does not pile up."""
    last = {claim.relation: claim.value for claim in matter.rulings if claim.said_at == matter.said_at}
    return not fields.items() <= last.items()


def apply(docket: Docket, claims: Sequence[Claim]) -> None:
    """`claims` are those of one ruling."""
    first, fields = claims[0], {claim.relation: claim.value for claim in claims}
    assert first.amends
    file = docket.with_id(first.amends) or docket.add(File(first.amends, fields["kind"]))
    file.rulings += claims
    file.kind, file.about = fields["kind"], fields.get("about", file.about)
    file.add_references(filter(None, [fields.get("reference")]))
    file.amounts = (fields["amount"],) if "amount" in fields else file.amounts
    told = [f"{name} {fields[name]}" for name in ("reference", "amount", "about") if name in fields]
    if when := fields.get("when"):
        moment = datetime.fromisoformat(when)
        file.move_to(Slot(moment.date(), moment.hour * 60 + moment.minute if len(when) > DATE_LENGTH else None))
        file.zone = moment.tzinfo or file.zone
        file.status = "booked" if file.kind == "appointment" else file.status
        told.insert(0, f"for {spoken(file.when)}")
    file.status = cast(Status, fields.get("status", file.status))
    file.note(", ".join([f"On record as {file.status}", *told]), first)
