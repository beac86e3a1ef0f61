"""One call, once its turns have words: what is searched for, stored and told, and in which order.

Steps run one at a time, in the order they came: a turn's primer, then its storing, and any `identify` or feedback.
Searches run beside them. Each is for some wants, and only the answer to a want's current search is ever told.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from earmark_pipelines.call import events
from earmark_pipelines.call.events import Effect, Event, Found, Question, Reason, Said, Sound

SHARED_FOR_S = 0.25  # a host's last partial, its final and its `get_primer` bring the same words
WAIT_FOR_EARLIER_TURNS_S = 0.1


@dataclass(slots=True, eq=False)
class _Want:
    reason: Reason | Literal["prefetch"]
    question: Question
    since: float
    end_ms: int | None = None
    request: object = None
    search: int = 0


@dataclass(slots=True)
class _Search:
    number: int
    question: Question
    began: float
    found: Found | None = None


_Step = _Want | events.Store | events.Identify | events.Feedback


class CallMachine:
    def __init__(self, numbers: Mapping[str, int | None]) -> None:
        """`numbers` has the turns that a reopened call already holds, by id."""
        self._numbers = dict(numbers)
        self.next_turn = max((number or 0 for number in numbers.values()), default=0) + 1
        self.names: Sequence[str] = ()  # remembered ones, for the recogniser to spell right
        self.failed = False

        self._steps: deque[_Step] = deque()  # the first is running
        self._steps_added = self._last_primer_step = 0
        self._held: dict[int, tuple[int, _Want]] = {}  # requests, and how many steps each waits for
        self._identifying = 0
        self._identified_before_turn = 0  # the replies up to this turn have yet to see the opening primer

        self._latest = Question(self.next_turn)  # the caller's latest words, with a sound until the agent answers
        self._recognised = Question()  # the recogniser's latest turn, and its words so far
        self._to_prefetch: Question | None = None  # only the latest words are worth it
        self._wants: list[_Want] = []
        self._newest_search: _Search | None = None
        self._draft: tuple[Question, Found] | None = None
        self._primed_until = (0, 0)  # the turn and the audio time of the last complete primer

        self._serial, self._now = count(1), 0.0
        self._out: list[Effect] = []

    @property
    def backlog(self) -> int:
        """What the call must not end without."""
        return len(self._steps) + len(self._held) + sum(want.reason != "prefetch" for want in self._wants)

    def feed(self, event: Event, now: float) -> list[Effect]:
        self._now = now
        match event:
            case events.Speaking(turn):
                self._see_to_draft(turn)
            case events.WordsSoFar(turn, text, sound):
                self._latest = Question(turn, text)
                self._recognised = self._recognised if sound else self._latest
                self._prefetch(Question(turn, text, sound))
            case events.TimeToPrefetch():
                self._start_prefetch()
            case events.Deadline(turn, end_ms) if draft := self._draft_of(turn):
                self._out.append(events.Tell("draft", draft, self._identifying > 0, end_ms=end_ms))
            case events.Deadline(turn, end_ms):  # as just after a forget: a late draft is better than an empty one
                self._search(_Want("draft", self._so_far(turn), now, end_ms))
            case events.LastWords(turn, text, end_ms, sound):
                self._prime(Question(turn, text, sound), end_ms)
            case events.TurnOver(said, None):
                self._agent_said(said)
            case events.TurnOver(said, sound) if sound:
                self._caller_said(said, sound)
            case events.Asked():
                self._hold(event)
            case events.OutOfPatience(waiting):
                self._answer(waiting)
            case events.Joined(request):
                self._search(_Want("joined", Question(), now, request=request))
            case events.Identify():
                self._identifying += 1
                self._identified_before_turn = self.next_turn
                self._add_step(event)
            case events.Moved(forgotten):
                self._moved(forgotten)
            case events.Feedback():
                self._add_step(event)
            case events.Searched(search, found):
                self._searched(search, found)
            case events.Stored(turn):
                self._stored(turn)
            case events.StepDone(failed):
                self._finish_step(failed)
            case events.Erased():
                self._start_afresh()
        out, self._out = self._out, []
        return out

    def _prime(self, question: Question, end_ms: int) -> None:
        assert question.sound
        self._latest, self._to_prefetch = question, None
        self._out += events.Analyse(question.sound), events.Priming(question.turn)
        self._add_step(_Want("unasked", question, self._now, end_ms))
        self._last_primer_step = self._steps_added

    def _caller_said(self, said: Said, sound: Sound) -> None:
        repeated, number = said.host_id in self._numbers, said.number
        if number is None:
            number = self._numbers.get(said.host_id or "") or self.next_turn
            self._prime(Question(number, said.text, sound), said.end_ms)
        self.next_turn = max(self.next_turn, number + 1)
        if said.host_id:
            self._numbers[said.host_id] = number
        self._out.append(events.Analyse(sound))
        self._add_step(events.Store(replace(said, number=number), sound, repeated))

    def _agent_said(self, said: Said) -> None:
        self._latest = self._latest if said.tool else replace(self._latest, sound=None)
        self._add_step(events.Store(said, None, said.host_id in self._numbers))
        if said.host_id:
            self._numbers.setdefault(said.host_id)

    def _hold(self, asked: events.Asked) -> None:
        question, open_turn = self._latest, asked.open_turn
        if asked.text is not None and asked.text != question.heard:
            question = replace(question, turn=self.next_turn, heard=asked.text)
        if open_turn and question.turn == self.next_turn and not (open_turn.silent and question.sound):
            question = replace(question, sound=open_turn)
            self._out.append(events.Analyse(open_turn))
        # A question about the turn now being stored need not wait for that, and only `identify` is waited out.
        about_that = question.turn < self.next_turn and not self._identifying
        waiting, want = next(self._serial), _Want("asked", question, self._now, request=asked.request)
        self._held[waiting] = (self._last_primer_step if about_that else self._steps_added, want)
        self._answer_those_due()
        if waiting in self._held and not self._identifying:
            self._out.append(events.Later(WAIT_FOR_EARLIER_TURNS_S, events.OutOfPatience(waiting)))

    def _answer_those_due(self) -> None:
        done = self._steps_added - len(self._steps)
        for waiting in [waiting for waiting, (steps, _) in self._held.items() if steps <= done]:
            self._answer(waiting)

    def _answer(self, waiting: int) -> None:
        if waiting in self._held:
            _, want = self._held.pop(waiting)
            want.question = replace(want.question, with_opening=want.question.turn <= self._identified_before_turn)
            self._search(want)

    def _add_step(self, step: _Step) -> None:
        self._steps_added += 1
        if not self.failed:
            self._steps.append(step)
            if len(self._steps) == 1:
                self._run_step()

    def _run_step(self) -> None:
        if isinstance(step := self._steps[0], _Want):
            self._search(step)
        else:
            self._out.append(step)

    def _finish_step(self, failed: bool = False) -> None:
        self._steps.popleft()
        if failed:
            self.failed = True
            self._steps.clear()
        if self._steps:
            self._run_step()
        self._answer_those_due()

    def _moved(self, forgotten: bool) -> None:
        """A move that fails in any other way leaves the call in doubt, or the first person's primers would go on."""
        self._identifying -= 1
        if forgotten:
            self._finish_step()
        else:
            self._start_afresh()
            step = self._steps[0]
            assert isinstance(step, events.Identify)
            self._search(_Want("identified", Question(), self._now, request=step.request))

    def _stored(self, turn: int) -> None:
        """A search or a draft for a later turn may have begun without this one."""
        if self._newest_search and self._newest_search.question.turn > turn:
            self._newest_search = None
        if self._recognised.turn > turn:
            self._draft = None
            self._see_to_draft(self._recognised.turn)

    def _start_afresh(self) -> None:
        wants, self._wants = self._wants, []
        self._draft, self._newest_search, self.names = None, None, ()
        for want in wants:
            self._search(want)

    def _so_far(self, turn: int) -> Question:
        """With no words it gets the opening primer, which has the critical facts and the lessons."""
        return self._recognised if self._recognised.turn == turn else Question(turn)

    def _draft_of(self, turn: int) -> Found | None:
        return self._draft[1] if self._draft and self._draft[0].turn == turn else None

    def _keep_as_draft(self, question: Question, found: Found) -> None:
        """Searches can finish out of order: a later turn's is kept, and one with words over one with none."""
        old = self._draft[0] if self._draft else Question()
        if (question.turn, bool(question.heard)) >= (old.turn, bool(old.heard)) and not found.failed:
            self._draft = (question, found)

    def _see_to_draft(self, turn: int) -> None:
        if self._draft_of(turn) is None:
            self._prefetch(self._so_far(turn))

    def _prefetch(self, question: Question) -> None:
        """Not at once: the turn's last words may be right behind."""
        self._to_prefetch = question
        self._out.append(events.Later(0, events.TimeToPrefetch()))

    def _start_prefetch(self) -> None:
        if (question := self._to_prefetch) and all(want.reason != "prefetch" for want in self._wants):
            self._to_prefetch = None
            self._search(_Want("prefetch", question, self._now))

    def _search(self, want: _Want) -> None:
        search = self._newest_search
        if not (search and search.question == want.question and self._now < search.began + SHARED_FOR_S):
            search = _Search(next(self._serial), want.question, self._now)
            self._newest_search = search if want.question.turn else self._newest_search
            self._out.append(events.Search(search.number, search.question))
        want.search = search.number
        if search.found:
            self._satisfy(want, search.found)
        else:
            self._wants.append(want)

    def _searched(self, search: int, found: Found) -> None:
        if self._newest_search and self._newest_search.number == search:
            self._newest_search.found = found
        answered = [want for want in self._wants if want.search == search]
        self._wants = [want for want in self._wants if want.search != search]
        for want in answered:
            self._satisfy(want, found)

    def _satisfy(self, want: _Want, found: Found) -> None:
        question, reason = want.question, want.reason
        self.names = self.names if found.failed else found.names
        if reason in ("draft", "unasked") or (reason == "prefetch" and question.sound is None):
            self._keep_as_draft(question, found)  # after a complete primer too, since the caller may yet go on
        if reason == "prefetch":
            return self._start_prefetch()
        if reason == "draft":
            if self._primed_until >= (question.turn, want.end_ms or 0):
                return None  # it must not replace the complete primer
            found = self._draft_of(question.turn) or found
        leads_reply = reason == "unasked" or (reason == "asked" and question.turn >= self.next_turn)
        told = events.Tell(reason, found, self._identifying > 0, self._now - want.since, want.end_ms, want.request)
        self._out.append(replace(told, leads_reply=leads_reply and not told.in_doubt))
        if reason == "unasked":
            self._primed_until = (question.turn, want.end_ms or 0)
        if reason in ("unasked", "identified"):
            self._finish_step()
        return None
