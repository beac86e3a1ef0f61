"""Invented calls, as each platform sends them. `test_sdks.py` holds them to the platforms' own types."""

import time
from datetime import UTC, datetime

OURS = "+12025550199"
STARTED_AT = datetime(2026, 3, 17, 14, 30, tzinfo=UTC)
TALK = [("agent", "How can I help?"), ("caller", "I keep bees on the roof."), ("agent", "That is good to know.")]
TIMES = {"time": 1773757801000.5, "endTime": 1773757802000, "secondsFromStart": 1}


def vapi_call(call_id, number, outbound=False):
    made = dict.fromkeys(("createdAt", "updatedAt"), STARTED_AT.isoformat())
    kind = "outboundPhoneCall" if outbound else "inboundPhoneCall"
    return made | {"id": call_id, "orgId": "org", "type": kind, "assistantId": "sam", "customer": {"number": number}}


def vapi_messages(talk):
    return [
        {"role": "system", "message": "Be brief. " * 3000} | TIMES,
        *({"role": "user" if who == "caller" else "bot", "message": text} | TIMES for who, text in talk),
        {"role": "tool_call_result", "toolCallId": "1", "name": "look_up", "result": "A record."} | TIMES,
    ]


def vapi_opening(call_id, number):
    return {"message": {"type": "assistant-request", "call": vapi_call(call_id, number)}}


def vapi_turn(call_id, number, talk):
    asked = {"type": "knowledge-base-request", "messages": vapi_messages(talk), "messagesOpenAIFormatted": []}
    # Vapi signs whole seconds, so without its own timestamp the same question again would be a replay.
    return {"message": asked | {"call": vapi_call(call_id, number), "timestamp": time.time() * 1000}}


def vapi_report(call_id, number, talk=TALK, outbound=False):
    ended = {"type": "end-of-call-report", "endedReason": "customer-ended-call", "analysis": {"summary": "Bees."}}
    said = {"startedAt": STARTED_AT.isoformat(), "artifact": {"messages": vapi_messages(talk)}}
    return {"message": ended | said | {"call": vapi_call(call_id, number, outbound)}}


def retell_said(talk):
    return [{"role": "user" if who == "caller" else who, "content": text, "words": []} for who, text in talk]


def retell_opening(call_id, number):
    return {"event": "call_inbound", "call_inbound": {"call_id": call_id, "from_number": number, "to_number": OURS}}


def retell_turn(call_id, number, talk):
    looked_up = {"role": "tool_call_result", "tool_call_id": "1", "content": "A record. " * 3000}
    said = {"event": "transcript_updated", "transcript_with_tool_calls": [looked_up, *retell_said(talk)]}
    return retell_report(call_id, number, []) | said


def retell_report(call_id, number, talk=TALK, outbound=False):
    ends = (OURS, number, "outbound") if outbound else (number, OURS, "inbound")
    call = dict(zip(("from_number", "to_number", "direction"), ends, strict=True))
    call |= {"call_id": call_id, "call_type": "phone_call", "call_status": "ended", "agent_id": "sam"}
    call |= {"agent_version": 1, "start_timestamp": int(STARTED_AT.timestamp() * 1000)}
    return {"event": "call_ended", "call": call | {"transcript_object": retell_said(talk)}}


def elevenlabs_opening(call_id, number):
    return {
        "caller_id": number,
        "agent_id": "sam",
        "called_number": OURS,
        "call_sid": "CA1",
        "conversation_id": call_id,
    }


def elevenlabs_report(call_id, number, talk=TALK, outbound=False):
    line = {"type": "twilio", "direction": "outbound" if outbound else "inbound", "external_number": number}
    line |= {"agent_number": OURS, "phone_number_id": "1", "stream_sid": "MZ1", "call_sid": "CA1"}
    said = [*talk, ("agent", None), ("caller", "...")]  # a tool's call, and a silence
    data = dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), False) | {
        "conversation_id": call_id,
        "agent_id": "sam",
        "status": "done",
        "user_id": "whatever a web page says",
        "metadata": {"start_time_unix_secs": int(STARTED_AT.timestamp()), "call_duration_secs": 9, "phone_call": line},
        "transcript": [
            {"role": "user" if who == "caller" else who, "message": text, "time_in_call_secs": 1} for who, text in said
        ],
    }
    return {"type": "post_call_transcription", "data": data}


OPENING = {"vapi": vapi_opening, "retell": retell_opening, "elevenlabs": elevenlabs_opening}
REPORT = {"vapi": vapi_report, "retell": retell_report, "elevenlabs": elevenlabs_report}
