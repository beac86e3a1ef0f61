"""Which side of the call each speaker is on. A wrong guess would make the agent's words the caller's memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from earmark.transcripts.rows import Row, Unreadable, key_of, shown, words_of

Side = Literal["caller", "agent", "nobody"]

_AGENT_WORDS = words_of(
    "agent assistant bot chatbot voicebot operator rep representative advisor adviser csr support service staff "
    "receptionist ivr agente asistente operador operadora asesor asesora recepcionista"
)
_CALLER_WORDS = words_of("caller user customer client patient member guest cliente usuario usuaria paciente llamante")
# Only as the whole label: Ai is also somebody's name.
_WHOLE_LABELS: dict[str, Side] = {"ai": "agent", "model": "agent", "human": "caller"}
_WHOLE_LABELS |= dict.fromkeys(("system", "developer", "tool", "function"), "nobody")


def is_role(label: str) -> bool:
    """As "Customer Service" or "agent 2", with no name in it."""
    words = [word for word in words_of(label) if not word.isdigit()]
    return key_of(label) in _WHOLE_LABELS or (
        bool(words) and all(w in _AGENT_WORDS or w in _CALLER_WORDS for w in words)
    )


def side_named(label: str) -> Side | None:
    """The agent's words come first, for "Customer Service". In "Ada | Acme Support", they only say where she works."""
    name, *about = re.split(r"(?<=\S)\s*[|\[]", label)
    words = set(words_of(" ".join([name, *filter(is_role, about)])))
    if words.intersection(_AGENT_WORDS):
        return "agent"
    return "caller" if words.intersection(_CALLER_WORDS) else _WHOLE_LABELS.get(key_of(label))


def by_channel(rows: list[Row]) -> list[Row]:
    """A recogniser numbers the speakers of each channel afresh, so on a stereo call both sides are speaker 0."""
    channels: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if not (row.fields.get("channel", "").isdigit() and re.fullmatch(r"(?:speaker)?(?:\d*|\w)", key_of(row.label))):
            return rows
        channels[row.fields["channel"]].add(row.label)
    labels = [label for each in channels.values() for label in each]
    if len(channels) < 2 or (all(labels) and len(set(labels)) == len(labels)):
        return rows
    for row in rows:
        channel = row.fields["channel"]
        row.fields["speaker"] = f"channel {channel}" + (f" speaker {row.label}" if len(channels[channel]) > 1 else "")
    if all(re.fullmatch(r"\d+(?:\.\d+)?", row.fields.get("time", "")) for row in rows):
        return sorted(rows, key=lambda row: float(row.fields["time"]))  # they may be listed a channel at a time
    return rows


def sides_in(rows: Sequence[Row], caller: str, agents: Collection[str]) -> dict[str, Side]:
    """By `key_of` each label in one call. Once the agent is named, all others are on the caller's side."""
    agent_keys = {key_of(name) for name in (*agents, *(row.fields.get("agent", "") for row in rows))}
    sides: dict[str, Side] = {}
    unknown: dict[str, Row] = {}
    for row in rows:
        if not (key := key_of(row.label)):
            raise Unreadable(row.line, "the turn has no speaker. Say who spoke")
        if side := "agent" if key in agent_keys else "caller" if key == key_of(caller) else side_named(row.label):
            sides[key] = side
        else:
            unknown.setdefault(key, row)
    missing: list[Side] = [side for side in ("caller", "agent") if side not in sides.values()]
    if not unknown or (agents and "agent" not in missing):
        return sides | dict.fromkeys(unknown, "caller")
    if len(unknown) == len(missing) == 1:
        return sides | dict.fromkeys(unknown, missing[0])
    first = next(iter(unknown.values()))
    names = ", ".join(map(shown, list(dict.fromkeys(row.label for row in rows))[:6]))
    cause = f"it is not clear whether {shown(first.label)} is the caller or the agent. Of {names}, name each agent"
    raise Unreadable(first.line, f"{cause} with --agent")


def names_in(rows: Sequence[Row], sides: Mapping[str, Side], caller: str) -> list[str | None]:
    """What a named person says is a fact about them, so someone who is alone with the agent must have no name."""
    given = [row.fields.get("name") or row.fields.get("speaker") or "" for row in rows]
    theirs = [sides[key_of(row.label)] == "caller" for row in rows]
    names = [
        name if is_theirs and name and not side_named(name) and key_of(name) != key_of(caller) else None
        for name, is_theirs in zip(given, theirs, strict=True)
    ]
    people = {key_of(name or "") for name, is_theirs in zip(names, theirs, strict=True) if is_theirs}
    # Earmark's own shape has a `name` beside the `speaker`, only for someone who speaks on the caller's behalf.
    on_behalf = {
        is_theirs for row, is_theirs in zip(rows, theirs, strict=True) if row.fields.keys() >= {"speaker", "name"}
    }
    return names if len(people) > 1 or on_behalf == {True} else [None] * len(rows)
