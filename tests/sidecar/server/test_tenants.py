import json

import pytest

from earmark import Client, EarmarkError
from support.socket_call import live_call, open_socket, said, stored_texts

BOILER, ASKED = "My boiler is a Thornycroft.", "Which boiler do I have?"


def refused(action, *arguments):
    with pytest.raises(EarmarkError) as refusal:
        action(*arguments)
    return refusal.value.status


def test_the_same_caller_and_call_id_in_another_tenant_are_strangers(sidecar, client, caller):
    key = client.create_key("bank", "admin").key
    bank = Client(sidecar.url, key)
    with live_call(sidecar, caller=caller, call_id=caller) as ours:
        ours.say(BOILER)
        with open_socket(sidecar, "follow", key) as follower:
            follower.send("follow", call_id=caller, wait_s=0)
            assert follower.next("error")["code"] == "no_such_call"
        with live_call(sidecar, key, caller=caller, call_id=caller) as theirs:
            theirs.say(ASKED)
            theirs.end(wait=True)
    assert "Thornycroft" not in json.dumps(theirs.events) + bank.recall(caller, ASKED).model_dump_json()
    assert stored_texts(bank, caller) == [ASKED]
    assert bank.forget(caller, memory_id=client.inspect(caller).episodes[0].id).records == 0
    bank.forget(caller)
    assert stored_texts(client, caller) == [BOILER]


def test_an_agent_key_cannot_erase_a_whole_caller_or_manage_keys(sidecar, client, caller):
    agent = Client(sidecar.url, client.create_key().key)
    agent.remember(caller, said(BOILER), call_id=caller)
    assert [refused(agent.forget, caller), refused(agent.create_key), refused(agent.list_keys)] == [403] * 3
    assert agent.forget(caller, call_id=caller).calls == 1


def test_a_tenants_admin_manages_only_its_own_keys(sidecar, client):
    clinic, other = Client(sidecar.url, client.create_key("clinic", "admin").key), client.create_key("other")
    assert clinic.create_key().tenant == "clinic"
    assert {key.tenant for key in clinic.list_keys().keys} == {"clinic"}
    assert [refused(clinic.create_key, "default"), refused(clinic.revoke_key, other.id)] == [403, 404]


def test_a_rotated_or_revoked_key_stops_at_once_and_no_key_is_on_disk(sidecar, client, caller):
    first = client.create_key("rotating")
    Client(sidecar.url, first.key).remember(caller, said(BOILER))
    second = client.rotate_key(first.id)
    assert refused(Client(sidecar.url, first.key).inspect, caller) == 401
    assert stored_texts(Client(sidecar.url, second.key), caller) == [BOILER]
    assert not any(second.key.encode() in path.read_bytes() for path in sidecar.data_dir.glob("ledger*"))
    client.revoke_key(first.id)
    assert refused(Client(sidecar.url, second.key).inspect, caller) == 401
