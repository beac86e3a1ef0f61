"""What every claim from a turn has, whoever read it."""

from collections.abc import Iterable
from dataclasses import replace

from earmark_pipelines.claims import Claim
from earmark_pipelines.records import HeardTurn


def blank_claim(turn: HeardTurn) -> Claim:
    """It says only where and when it was said."""
    return Claim(
        id="",
        relation="",
        value="",
        said_at=turn.said_at,
        position=turn.position,
        episode_id=turn.id,
        call_id=turn.call_id,
        turn_id=turn.turn_id,
        agent=turn.agent,
    )


def numbered(claims: Iterable[Claim], after: Iterable[Claim] = ()) -> list[Claim]:
    """With ids that none of the same turn's claims in `after` has."""
    first = max((claim.ordinal for claim in after), default=-1) + 1
    return [replace(claim, id=f"{claim.episode_id}-{n}", ordinal=n) for n, claim in enumerate(claims, first)]
