"""Invented calls, in the shapes that voice platforms give them."""

import json

import pytest

from earmark import EarmarkError
from earmark.transcripts import Options, read_file
from tests.sidecar.transcripts.reading import written

ASKED, SAID = "Who is it?", "I keep bees."
CALL = [("agent", ASKED), ("caller", SAID)]
ONE, OTHER, OURS = "+12025550101", "+12025550102", "+12025550199"
PROMPT = {"role": "system", "message": "Be brief."}
ASSISTANT = {"name": "Sam", "model": {"messages": [{"role": "user", "content": "An example."}]}}


def read(tmp_path, *documents, **options):
    reading = read_file(written(tmp_path, "calls.jsonl", "\n".join(map(json.dumps, documents))), Options(**options))
    calls = [(call.caller, call.call_id, [(t.speaker, t.text) for t in call.turns]) for _, call in reading.calls]
    return calls, {(skipped.line, skipped.reason) for skipped in reading.skipped}


def vapi(call_id, number, answered=True):
    messages = [PROMPT, {"role": "bot", "message": ASKED, "time": 1773757801000.5}, {"role": "user", "message": SAID}]
    return {
        "id": call_id,
        "createdAt": "2026-03-17T14:30:00.000Z",
        "customer": {"name": "Ada Lane", "number": number},
        "phoneNumber": {"number": OURS},
        "assistant": ASSISTANT,
        "costs": [{"type": "transport", "cost": 0.01}],
        "artifact": {"messages": messages, "transcript": f"AI: {ASKED}\nUser: {SAID}\n"} if answered else {},
    }


def retell(call_id, start, end, **more):
    return {
        "call_id": call_id,
        "from_number": start,
        "to_number": end,
        "start_timestamp": 1773757800000,
        "transcript": f"Agent: {ASKED}\nUser: {SAID}\n",
        "transcript_object": [{"role": "agent", "content": ASKED, "words": []}, {"role": "user", "content": SAID}],
        "call_cost": {"product_costs": [{"product": "tts", "cost": 1}]},
    } | more


def test_vapi_s_callers_are_told_apart_by_number_and_an_unanswered_call_is_reported(tmp_path):
    calls, skipped = read(tmp_path, [vapi("a", ONE), vapi("b", None, answered=False), vapi("c", OTHER)])
    assert calls == [(ONE, "a", CALL), (OTHER, "c", CALL)]
    assert skipped == {(1, "a call with no turns"), (1, "a system message")}


def test_one_number_is_one_caller_under_any_name(tmp_path):
    calls, _ = read(tmp_path, vapi("a", ONE), vapi("b", ONE) | {"customer": {"name": "Ada", "number": ONE}})
    assert [caller for caller, _, _ in calls] == [ONE, ONE]


def test_vapi_s_report_at_the_end_of_a_call(tmp_path):
    call = vapi("a", "+1 (202) 555-0101")
    report = {"type": "end-of-call-report", "timestamp": 1773757900000, "artifact": call.pop("artifact"), "call": call}
    report |= {"startedAt": "2026-03-17T14:30:00Z", "analysis": {"summary": "Bees."}, "assistant": ASSISTANT}
    assert read(tmp_path, {"message": report})[0] == [(ONE, "a", CALL)]


@pytest.mark.parametrize("number", [None, "anonymous", "+266696687"])
def test_neither_a_name_nor_a_withheld_number_is_a_caller(tmp_path, number):
    with pytest.raises(EarmarkError, match=r"line 2: .*whose call"):
        read(tmp_path, vapi("a", ONE), vapi("b", number))


def test_the_caller_flag_stands_for_one_number_only(tmp_path):
    assert read(tmp_path, vapi("a", ONE), caller="ada")[0] == [("ada", "a", CALL)]
    with pytest.raises(EarmarkError, match="line 2: 'ada' may be two people"):
        read(tmp_path, vapi("a", ONE), vapi("b", OTHER), caller="ada")


def test_retell_s_caller_is_at_the_far_end_unless_the_host_gave_an_id(tmp_path):
    calls, skipped = read(
        tmp_path,
        retell("a", ONE, OURS, direction="inbound"),
        retell("b", OURS, OTHER, direction="outbound"),
        retell("c", OURS, ONE, direction="outbound", transcript="", transcript_object=[]),
        retell("d", ONE, OURS, metadata={"customer_id": "ada"}),
    )
    assert calls == [(ONE, "a", CALL), (OTHER, "b", CALL), ("ada", "d", CALL)]
    assert skipped == {(3, "a call with no turns")}
    with pytest.raises(EarmarkError, match=r"line 1: .*`direction`"):
        read(tmp_path, retell("a", ONE, OURS))


def test_a_log_of_webhooks_gives_a_call_once(tmp_path):
    call = retell("a", ONE, OURS, direction="inbound")
    started = {name: call[name] for name in ("call_id", "from_number", "to_number", "direction")}
    events = {"call_started": started, "call_ended": call, "call_analyzed": call}
    calls, skipped = read(tmp_path, *({"event": event, "call": each} for event, each in events.items()))
    assert (calls, skipped) == ([(ONE, "a", CALL)], {(1, "a call with no turns"), (3, "the same call again")})


def test_amazon_connect_s_events_are_reported(tmp_path):
    entries = [("EVENT", "CUSTOMER", {}), ("MESSAGE", "AGENT", {"Content": ASKED}), ("ATTACHMENT", "CUSTOMER", {})]
    entries += [("MESSAGE", "CUSTOMER", {"Content": SAID, "DisplayName": "Ada"})]
    transcript = [
        {"AbsoluteTime": f"2026-03-17T14:30:0{at}.000Z", "Type": kind, "ParticipantRole": role, **more}
        for at, (kind, role, more) in enumerate(entries)
    ]
    transcript.append({"Type": "EVENT", "ContentType": "application/vnd.amazonaws.connect.event.chat.ended"})
    ((_, _, turns),), skipped = read(tmp_path, {"ContactId": "a", "Transcript": transcript}, caller="ada")
    assert (turns, skipped) == (CALL, {(1, "a tool's call, a handoff or an event")})


@pytest.mark.parametrize("diarized", [{"speaker": 0}, {}])
def test_deepgram_s_channels_are_the_two_sides_of_a_stereo_call(tmp_path, diarized):
    said = [(0, 12.5, SAID), (1, 2.25, ASKED)]
    utterances = [{"channel": channel, "start": at, "transcript": text, **diarized} for channel, at, text in said]
    channels = [{"alternatives": [{"transcript": text}]} for _, _, text in said]
    response = {"metadata": {"channels": 2}, "results": {"channels": channels, "utterances": utterances}}
    given = {"caller": "ada", "started_at": "2026-03-17"}
    assert read(tmp_path, response, agents=["channel 1"], **given)[0][0][2] == CALL
    with pytest.raises(EarmarkError, match="Of 'channel 1', 'channel 0', name each agent"):
        read(tmp_path, response, agents=["0"], **given)


def test_an_empty_list_of_turns_does_not_hide_a_transcript(tmp_path):
    call = {"id": "a", "messages": [], "transcript": f"AI: {ASKED}\nUser: {SAID}"}
    assert read(tmp_path, call, caller="ada", started_at="2026-03-17")[0] == [("ada", "a", CALL)]
