"""Sleep as the after-call process runs it, on a copy of one caller's memory."""

from datetime import datetime

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import Relations
from earmark_pipelines.notes import Note
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry
from earmark_pipelines.sleep import cycle, retention

Copy = tuple[Relations, list[Entry], list[Claim], list[Note]]


def sleep(copy: Copy, at: datetime) -> cycle.Outcome:
    return cycle.sleep(_opened(copy), at)


def expired(copy: Copy, rules: retention.Retention, at: datetime) -> list[str]:
    return retention.expired(_opened(copy), rules, at)


def _opened(copy: Copy) -> WorkingSet:
    memory = WorkingSet(copy[0])
    memory.update(*copy[1:])
    return memory
