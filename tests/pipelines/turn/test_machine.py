"""The turn machine on scripted frames: no model and no clock."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_pipelines.turn import events
from earmark_pipelines.turn.machine import LONGEST_PIECE_MS, TurnMachine
from earmark_pipelines.turn.pieces import Piece, join

FRAME_MS = 32
SOUNDS = {"speech": (0.9, True), "quiet": (0.0, False), "noise": (0.1, True)}


class Line:
    """Feeds a machine, and plays the recogniser only when told to."""

    def __init__(self):
        self.machine = TurnMachine(end_of_turn_ms=900)
        self.now_ms = 0
        self.log = []
        self.asked = {}

    def sound(self, kind, ms):
        for _ in range(ms // FRAME_MS):
            self.now_ms += FRAME_MS
            samples = np.full(1, self.now_ms, np.float32)  # one sample a frame, which says when it was
            self.feed(events.Frame(samples, self.now_ms - FRAME_MS, self.now_ms, *SOUNDS[kind]))
        return self

    def feed(self, item):
        self._note(self.machine.feed(item))

    def answer(self, text):
        request = self.asked.pop(max(self.asked))
        self._note(self.machine.transcribed(request.request, text))
        return self

    def answer_all(self):
        while self.asked:
            request = self.asked.pop(min(self.asked))
            self._note(self.machine.transcribed(request.request, f"{request.audio[0]:.0f}to{request.audio[-1]:.0f}"))

    def of(self, kind):
        return [output for _, output in self.log if isinstance(output, kind)]

    def stages(self):
        return [(at, output.stage) for at, output in self.log if isinstance(output, events.StageChanged)]

    def _note(self, outputs):
        for output in outputs:
            self.log.append((self.now_ms, output))
            if isinstance(output, events.Transcribe):
                self.asked[output.request] = output
            elif isinstance(output, events.Withdraw):
                self.asked.pop(output.request, None)


def test_a_slow_recogniser_meets_each_stage_at_its_latest_start_and_a_draft_goes_out_in_time():
    line = Line().sound("speech", 640).sound("quiet", 480)
    assert line.stages() == [(192, "listening"), (672, "speech_tail"), (832, "anticipation"), (1024, "search")]
    assert [at for at, output in line.log if isinstance(output, events.Transcribe)] == [672]
    assert line.of(events.Deadline) == [events.Deadline(1, 640)]
    assert not line.of(events.Search)
    assert line.answer("hello").of(events.Search) == [events.Search(1, "hello", 640)]


def test_once_the_words_are_in_the_other_stages_run_at_once():
    line = Line().sound("speech", 640).sound("quiet", 128).answer("hello")
    assert line.stages()[2:] == [(768, "anticipation"), (768, "search")]
    assert not line.of(events.Finished)
    line.sound("quiet", 1000)
    assert not line.of(events.Deadline)
    assert line.of(events.Finished) == [events.Finished(1, "hello", 0, 640, 1.0)]


def test_speech_that_resumes_keeps_nothing_of_the_lost_bet():
    line = Line().sound("speech", 320).sound("quiet", 320).answer("I want to can")
    line.sound("speech", 320).sound("quiet", 1000).answer("I want to cancel")
    assert [stage for _, stage in line.stages()].count("listening") == 2
    assert [turn.text for turn in line.of(events.Finished)] == ["I want to cancel"]


def test_partials_come_while_the_caller_speaks_and_give_way_to_the_final():
    line = Line().sound("speech", 1280).answer("so far").sound("speech", 800)
    assert line.of(events.Partial) == [events.Partial(1, "so far")]
    line.sound("quiet", 128)
    assert [request.urgency for request in line.asked.values()] == ["final"]


def test_a_long_turn_is_committed_at_its_pauses_and_only_the_rest_is_transcribed_at_the_end():
    line = (
        Line().sound("speech", 4800).sound("quiet", 320).answer("first part").sound("speech", 640).sound("quiet", 1000)
    )
    assert next(iter(line.asked.values())).audio[0] > 4800
    assert [turn.text for turn in line.answer("second part").of(events.Finished)] == ["first part second part"]


def test_a_dip_that_may_be_inside_a_word_is_bet_on_but_never_cut_at():
    line = Line().sound("speech", 4800).sound("quiet", 64).answer("half a wor").sound("speech", 640)
    assert next(iter(line.sound("quiet", 1000).asked.values())).audio[0] == FRAME_MS
    assert [turn.text for turn in line.answer("half a word").of(events.Finished)] == ["half a word"]


def test_three_minutes_without_a_pause_is_cut_into_bounded_overlapping_pieces():
    line = Line()
    for _ in range(180):
        line.sound("speech", 1024).answer_all()
    line.sound("quiet", 1000).answer_all()
    pieces = [request.audio for request in line.of(events.Transcribe) if request.urgency != "partial"]
    assert max(len(audio) for audio in pieces) * FRAME_MS <= LONGEST_PIECE_MS + 200
    assert set(np.concatenate(pieces)) >= set(range(FRAME_MS, 180 * 1024, FRAME_MS))
    assert len(line.of(events.Finished)) == 1


def test_a_short_sound_that_silero_missed_is_left_to_the_recogniser():
    line = Line().sound("noise", 256).sound("quiet", 1000)
    assert [request.doubtful for request in line.asked.values()] == [True]
    assert not line.stages()
    assert [turn.text for turn in line.answer("no").of(events.Finished)] == ["no"]


def test_noise_takes_no_turn_number_and_long_noise_costs_no_transcription():
    line = Line().sound("noise", 5000).sound("quiet", 1000)
    assert not line.log
    line.sound("speech", 320).sound("quiet", 1000).answer("").sound("speech", 320).sound("quiet", 1000).answer("yes")
    assert [(turn.turn, turn.text) for turn in line.of(events.Finished)] == [(1, "yes")]


def test_an_agents_reply_is_kept_behind_the_turn_it_answers():
    line = Line().sound("speech", 320).sound("quiet", 320)
    line.feed(events.Aside("reply"))
    line.sound("quiet", 1000).answer("question")
    assert [type(output) for _, output in line.log[-2:]] == [events.Finished, events.Aside]


def test_a_flush_finishes_the_open_turn():
    line = Line().sound("speech", 640)
    line.feed(events.Flush())
    assert [turn.text for turn in line.answer("cut off").of(events.Finished)] == ["cut off"]
    assert line.machine.idle


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(list(SOUNDS)), st.integers(32, 9000)), max_size=10))
def test_turns_are_the_same_however_late_the_recogniser_answers(script):
    prompt, late = Line(), Line()
    for kind, ms in script:
        late.sound(kind, ms)
        for _ in range(ms // FRAME_MS):
            prompt.sound(kind, FRAME_MS).answer_all()
    for line in (prompt, late):
        line.feed(events.Flush())
        line.answer_all()
        assert line.machine.idle and not line.machine.backlog
    turns = prompt.of(events.Finished)
    assert turns == late.of(events.Finished)
    assert [turn.turn for turn in turns] == list(range(1, len(turns) + 1))
    assert {search.turn: search.text for search in late.of(events.Search)} == {turn.turn: turn.text for turn in turns}


def spliced(before, after):
    return join([Piece(1, 0, False, before), Piece(2, 0, True, after)])


def test_overlapping_pieces_lose_and_double_no_word():
    assert (
        spliced("we drove across the mount.", "Cross the mountains to visit")
        == "we drove across the mountains to visit"
    )
    assert spliced("it was very very dark", "very dark by then") == "it was very very dark by then"
    assert (
        spliced("the farm was far away", "and we got to the river") == "the farm was far away and we got to the river"
    )
    invented = "and I drove across the corner of the house. I was a little bit of a kid"
    assert spliced(invented, "I drove across the mountains") == "and I drove across the mountains"
    assert spliced("one two one two one two", "one two one two three") == "one two one two one two three"
    assert spliced("", "only this") == "only this"


def test_a_stray_word_in_a_made_up_ending_is_not_taken_for_the_overlap():
    heard = "it had broken every window in the kitchen. Last night, the night of the night, the night of the night,"
    assert (
        spliced(heard, "window in the kitchen. Last winter") == "it had broken every window in the kitchen. Last winter"
    )


def test_a_made_up_opening_does_not_double_the_overlap():
    heard = "it had broken every window in the kitchen. Last"
    for opening in ("I was in a hurry", "and then I was in a hurry"):
        assert spliced(heard, f"{opening} window in the kitchen. Last winter") == f"{heard} winter"


def test_a_phrase_that_the_caller_repeats_across_a_cut_stays_twice():
    first = "I need the card by Friday, please send it today,"
    assert spliced(f"{first} I need", "I need the card by Friday") == f"{first} I need the card by Friday"
