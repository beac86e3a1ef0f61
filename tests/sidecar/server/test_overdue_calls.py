import json

from support.sidecar import SidecarProcess
from support.socket_call import live_call, stored_texts


def test_a_silent_call_and_an_endless_one_are_closed_and_keep_their_turns(tmp_path):
    limits = {"EARMARK_LIMITS__SILENT_S": "3", "EARMARK_LIMITS__CALL_HOURS": str(6 / 3600)}
    with SidecarProcess(tmp_path, **limits) as sidecar:
        with live_call(sidecar, caller="ada") as call:
            call.send("transcript", speaker="caller", text="The gate sticks.", final=True)
            assert "silent_s" in call.next("error")["message"]
            call.next("closed")
        assert stored_texts(sidecar.client(), "ada") == ["The gate sticks."]
        with live_call(sidecar, caller="ada") as call:
            while not call.of("error"):
                call.send("get_primer", request_id="again")
                call.events.append(json.loads(call.socket.recv()))
            assert "call_hours" in call.of("error")[0]["message"]
