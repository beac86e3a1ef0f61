"""The call machine, with no sockets, threads or models."""

from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from earmark_pipelines.call import events as e
from earmark_pipelines.call.machine import CallMachine


@dataclass(eq=False)
class Sound:
    silent: bool = False


@dataclass(frozen=True)
class Found:
    search: e.Search
    failed: bool = False
    names: tuple = ("Ada",)


class Call:
    """Does nothing that the machine asks until the test says so."""

    def __init__(self, numbers=None):
        self.machine, self.now = CallMachine(numbers or {}), 0.0
        self.searches, self.steps, self.timers, self.told, self.stored = [], [], [], [], []

    def feed(self, *events):
        for event in events:
            for effect in self.machine.feed(event, self.now):
                if isinstance(effect, e.Search):
                    self.searches.append(effect)
                elif isinstance(effect, e.Store | e.Identify | e.Feedback):
                    self.steps.append(effect)
                elif isinstance(effect, e.Later):
                    self.timers.append(effect.event)
                elif isinstance(effect, e.Tell):
                    self.told.append(effect)

    def tick(self):
        timers, self.timers = self.timers, []
        self.feed(*timers)

    def answer(self, place=0, **found):
        search = self.searches.pop(place)
        self.feed(e.Searched(search.search, Found(search, **found)))

    def do_step(self):
        step = self.steps.pop(0)
        if isinstance(step, e.Store):
            self.stored.append(step)
            self.feed(*[e.Stored(step.said.number)] * bool(step.sound))
        self.feed(e.Moved(forgotten=False) if isinstance(step, e.Identify) else e.StepDone())

    def settle(self):
        while self.searches or self.steps or self.timers:
            self.answer() if self.searches else self.do_step() if self.steps else self.tick()

    def heard(self):
        return [(told.reason, told.found.search.question.heard) for told in self.told]


def caller(text, sound=None, **fields):
    return e.TurnOver(e.Said(speaker="caller", text=text, **fields), sound or Sound())


def test_a_turn_gets_its_primer_before_it_is_stored_and_before_the_next_turns():
    call = Call()
    call.feed(caller("one"), caller("two"))
    assert (len(call.searches), call.steps) == (1, [])
    call.answer()
    assert (call.heard(), call.searches, call.steps[0].said.number) == ([("unasked", "one")], [], 1)
    call.settle()
    assert [step.said.number for step in call.stored] == [1, 2]
    assert (call.machine.backlog, call.machine.next_turn) == (0, 3)


def test_a_partial_a_final_and_a_request_with_the_same_words_share_one_search():
    call, sound = Call(), Sound()
    call.feed(e.WordsSoFar(1, "hello", sound))
    call.tick()
    call.feed(caller("hello", sound), e.Asked("mine", None, Sound(silent=True)))
    call.answer()
    assert (call.heard(), call.searches) == ([("unasked", "hello"), ("asked", "hello")], [])


def test_only_the_latest_words_wait_for_a_prefetch_and_the_last_words_cancel_it():
    call = Call()
    for words in ("a", "a b", "a b c"):
        call.feed(e.WordsSoFar(1, words))
        call.tick()
    call.answer()
    assert [search.question.heard for search in call.searches] == ["a b c"]
    call.answer()
    call.feed(e.WordsSoFar(1, "a b c d"), e.LastWords(1, "a b c d", 900, Sound()))
    call.tick()
    assert [bool(search.question.sound) for search in call.searches] == [True]


def test_the_deadline_gets_the_draft_at_once_even_with_no_words():
    call = Call()
    call.feed(e.Speaking(1))
    call.settle()
    call.feed(e.Deadline(1, 900))
    assert (call.heard(), call.searches) == ([("draft", "")], [])


def test_a_failed_search_does_not_replace_the_draft():
    call = Call()
    call.feed(e.WordsSoFar(1, "a"))
    call.settle()
    call.feed(e.WordsSoFar(1, "a b"))
    call.tick()
    call.answer(failed=True)
    call.feed(e.Deadline(1, 900))
    assert call.heard() == [("draft", "a")]


def test_a_late_draft_never_follows_the_complete_primer():
    call = Call()
    call.feed(e.Deadline(1, 900), e.LastWords(1, "words", 900, Sound()))
    call.answer(1)
    call.answer()
    assert call.heard() == [("unasked", "words")]


def test_a_request_stops_waiting_for_a_slow_write_but_not_for_an_identify():
    call = Call()
    call.feed(e.TurnOver(e.Said(speaker="agent", text="Hello")), e.Asked("first", "hi", None))
    assert not call.searches
    call.tick()
    call.answer()
    call.feed(e.Identify("ada"), e.Asked("second", "again", None))
    call.tick()
    assert not call.searches
    call.settle()
    assert [told.request for told in call.told] == ["first", "ada", "second"]
    assert call.told[-1].found.search.question.with_opening


def test_what_is_told_while_the_caller_is_being_identified_is_in_doubt():
    call = Call()
    call.feed(caller("one"), e.Identify("ada"))
    call.settle()
    assert [(told.reason, told.in_doubt, told.leads_reply) for told in call.told] == [
        ("unasked", True, False),
        ("identified", False, False),
    ]


def test_after_a_failed_write_no_later_turn_is_stored():
    call = Call()
    call.feed(caller("one"), caller("two"))
    call.answer()
    call.steps.clear()
    call.feed(e.StepDone(failed=True), caller("three"))
    assert (call.steps, call.searches, call.machine.backlog) == ([], [], 0)


def test_a_resent_turn_keeps_its_number_and_is_marked_as_repeated():
    call = Call({"old": 4})
    call.feed(caller("again", host_id="old"), caller("new", host_id="new"))
    call.settle()
    assert [(step.said.number, step.repeated) for step in call.stored] == [(4, True), (5, False)]


MOVES = ("partial", "turn", "ask", "deadline", "join", "identify", "erase", "answer", "answer last", "step", "tick")


@given(st.lists(st.sampled_from(MOVES), max_size=40))
def test_in_any_order_nothing_begun_before_an_erasure_is_told_and_every_request_is_answered(moves):
    call, void, requests, turns = Call(), set(), [], 0
    begun = set()

    def act(move, place):
        nonlocal turns
        turn = call.machine.next_turn
        if move in ("ask", "join", "identify"):
            requests.append(place)
            call.feed({"ask": e.Asked(place, None, None), "join": e.Joined(place), "identify": e.Identify(place)}[move])
        elif move in ("partial", "deadline", "turn"):
            turns += move == "turn"
            call.feed(
                {"partial": e.WordsSoFar(turn, "so"), "deadline": e.Deadline(turn, 9), "turn": caller("so")}[move]
            )
        elif move == "erase":
            void.update(begun)
            call.feed(e.Erased())
        elif move == "tick":
            call.tick()
        elif move == "step" and call.steps:
            void.update(begun if isinstance(call.steps[0], e.Identify) else ())
            call.do_step()
        elif move.startswith("answer") and call.searches:
            call.answer(0 if move == "answer" else -1)

    for place, move in enumerate(moves):
        already = len(call.told)
        act(move, place)
        begun.update(search.search for search in call.searches)
        assert not void & {told.found.search.search for told in call.told[already:]}
    call.settle()
    assert sorted(told.request for told in call.told if told.request is not None) == requests
    assert ([step.said.number for step in call.stored], call.machine.backlog) == (list(range(1, turns + 1)), 0)
