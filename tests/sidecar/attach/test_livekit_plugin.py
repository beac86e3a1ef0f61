"""What a real `AgentSession` is told and what is kept of it. Every caller is invented."""

import asyncio

import pytest

pytest.importorskip("livekit.agents")

from livekit.agents import Agent, StopResponse, function_tool

from earmark.livekit import attach
from support.livekit_calls import Greeter, hang_up
from support.livekit_calls import call as call
from support.livekit_common import PHARMACY, QUESTION, primers, remember, roles, stored, until
from support.livekit_common import loopback_only as loopback_only
from support.livekit_host import RATE, Host
from support.speech import clip


async def test_the_second_call_is_greeted_and_answered_with_the_firsts_memory(call, client, caller):
    first = await call(caller=caller)
    assert not primers(await first.turn(PHARMACY, "I have that."))
    assert await hang_up(first, client, caller) == [("caller", PHARMACY), ("agent", "I have that.")]

    second = await call(Greeter(), caller=caller)
    await second.replied(1)
    assert "Juniper" in primers(second.llm.requests[0])[0]
    request = await second.turn(QUESTION)
    assert roles(request) == ["assistant", "user"]
    primer, words = request[-1]["content"].split("</memory>\n")
    assert "Juniper" in primer and words == QUESTION


async def test_after_a_fixed_greeting_the_first_reply_has_the_opening_primer(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    await host.session.say("Hello.")
    assert "Juniper" in primers(await host.turn("Hi there."))[0]
    assert not primers(await host.turn("Lovely weather."))


async def test_every_provider_gets_the_primer_in_the_callers_one_message(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    await host.turn(QUESTION)
    for provider in ("anthropic", "google", "aws", "mistralai", "openai", "openai.responses"):
        messages, extra = host.llm.contexts[-1].to_provider_format(provider)
        assert roles(messages) == ["user"], provider
        assert 0 < str(messages[-1]).index("Juniper") < str(messages[-1]).index(QUESTION)
        assert "<instructions>" not in str(messages)
        assert "Juniper" not in str(extra)


async def test_a_greeting_that_uses_a_tool_has_its_primer_before_the_tool(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller, tools=["recall"])
    host.llm.script.append(("recall_memory", {"query": "Anything?"}))
    await host.session.generate_reply()
    assert [roles(request) for request in host.llm.requests] == [["user"], ["user", "assistant", "tool"]]


async def test_twenty_turns_have_one_primer_one_llm_call_and_a_steady_start(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    before = []
    for number in range(20):
        request = await host.turn(f"Is my pharmacy open at {number}?")
        assert primers(request) == [request[-1]["content"]]
        assert roles(request) == ["user", "assistant"] * number + ["user"]
        assert request[: len(before)] == before
        before = request[:-1]
    assert len(host.llm.contexts) == 20
    assert "<memory>" not in str(host.session.history.to_dict()) + str(host.session.current_agent.chat_ctx.to_dict())


async def test_a_preemptive_generation_has_the_primer_and_is_kept(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    host.stt.send("START_OF_SPEECH")
    host.stt.send("PREFLIGHT_TRANSCRIPT", QUESTION)
    await until(lambda: host.llm.contexts)
    assert stored(client, caller, host.memory.call_id) == []
    host.stt.send("FINAL_TRANSCRIPT", QUESTION)
    host.stt.send("END_OF_SPEECH")
    await host.replied(1)
    (request,) = host.llm.requests
    assert "Juniper" in primers(request)[0]


async def test_own_llm_nodes_and_handoffs(call, client, caller):
    class Pharmacist(Greeter):
        async def llm_node(self, chat_ctx, tools, model_settings):
            return f"I was given {len(primers(chat_ctx.to_provider_format('openai')[0]))} primer."

    class Reception(Agent):
        async def llm_node(self, chat_ctx, tools, model_settings):
            chat_ctx.add_message(role="system", content="Mine.")
            async for chunk in Agent.default.llm_node(self, chat_ctx, tools, model_settings):
                yield chunk

        @function_tool
        async def transfer(self):
            """Hand over."""
            return Pharmacist()

    remember(client, caller)
    reception = Reception(instructions="Route the call.")
    host = await call(reception, caller=caller)
    request = await host.turn(QUESTION, ("transfer", {}))
    assert "Juniper" in primers(request)[0] and request[-1]["content"] == "Mine."
    assert await hang_up(host, client, caller) == [("caller", QUESTION), ("agent", "I was given 1 primer.")]

    stranger = await call(reception, caller=f"not-{caller}")
    assert not primers(await stranger.turn(QUESTION))


async def test_the_audio_gives_prosody_and_still_reaches_the_recogniser(call, client, caller):
    host = await call(caller=caller)
    speech = clip("pharmacy", RATE)
    host.microphone.play(speech)
    await until(lambda: host.stt.samples_heard >= len(speech))
    await host.turn(PHARMACY)
    await hang_up(host, client, caller)
    assert 70 < client.inspect(caller).episodes[0].prosody.pitch_median_hz < 350


async def test_only_the_words_before_an_interruption_are_stored(call, client, caller):
    host = await call(caller=caller)
    host.loudspeaker.stuck_after = "Your order ships"
    host.session.say("Your order ships on Monday and should be with you by the end of that week.")
    await until(lambda: host.session.agent_state == "speaking")
    host.speak("Cancel that order.")
    await host.replied(2)
    assert (await hang_up(host, client, caller))[:2] == [
        ("agent", "Your order ships"),
        ("caller", "Cancel that order."),
    ]
    assert client.inspect(caller).calls[0].turns[0].interrupted


@pytest.mark.parametrize("is_echo", [False, True])
async def test_words_over_uninterruptible_speech_are_kept_unless_they_are_its_echo(call, client, caller, is_echo):
    notice = "This call may be recorded for training and quality purposes."
    host = await call(caller=caller)
    host.loudspeaker.stuck_after = ""
    speech = host.session.say(notice, allow_interruptions=False)
    await until(lambda: host.session.agent_state == "speaking")
    host.speak(notice if is_echo else PHARMACY)
    await until(host.stt.events.empty)
    await asyncio.sleep(0.5)
    host.loudspeaker.finish()
    await speech
    await host.turn("Goodbye now.")
    said = [text for speaker, text in await hang_up(host, client, caller) if speaker == "caller"]
    assert said == ([] if is_echo else [PHARMACY]) + ["Goodbye now."]


async def test_a_turn_stopped_by_stop_response_is_kept_without_waiting_for_the_end(call, client, caller):
    class Quiet(Agent):
        async def on_user_turn_completed(self, turn_ctx, new_message):
            raise StopResponse

    host = await call(Quiet(instructions="Listen."), caller=caller)
    host.speak(PHARMACY)
    await until(lambda: stored(client, caller, host.memory.call_id))
    assert await hang_up(host, client, caller) == [("caller", PHARMACY)]


async def test_identify_in_a_tool_releases_memory_and_a_second_one_corrects_it(call, client, caller):
    wrong = f"wrong-{caller}"
    remember(client, wrong, "My pharmacy is the one on Alder Road.")
    remember(client, caller)

    @function_tool
    async def verify(who: str):
        """Check the caller."""
        await host.memory.identify(who)
        return "Verified."

    host = await call(Agent(instructions="Help.", tools=[verify]), phone="+1 (202) 555-0143")
    assert not primers(await host.turn(QUESTION))
    assert "Alder" in primers(await host.turn("It's me.", ("verify", {"who": wrong})))[0]
    request = await host.turn("No, the other one.", ("verify", {"who": caller}))
    assert "Juniper" in primers(request)[0] and "Alder" not in str(request)
    assert (await hang_up(host, client, caller))[0] == ("caller", QUESTION)
    assert stored(client, wrong, host.memory.call_id) == []


async def test_a_pause_keeps_nothing_of_either_side(call, client, caller):
    host = await call(caller=caller)
    await host.turn(PHARMACY, "Go ahead.")
    host.memory.pause()
    await host.turn("The word is marmalade.", "Marmalade, thank you.")
    host.loudspeaker.stuck_after = ""
    speech = host.session.say("That was marmalade.")
    await until(lambda: host.session.agent_state == "speaking")
    host.memory.resume()
    host.loudspeaker.finish()
    await speech
    await host.turn("Goodbye now.", "Bye.")
    assert [text for _, text in await hang_up(host, client, caller)] == [PHARMACY, "Go ahead.", "Goodbye now.", "Bye."]


async def test_discard_keeps_nothing_and_the_agent_goes_on(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller)
    await host.turn("I have a parrot.")
    assert await host.memory.end(discard=True)
    assert not primers(await host.turn(QUESTION))
    assert stored(client, caller, host.memory.call_id) == []


async def test_shadow_mode_records_primers_and_changes_nothing(call, client, caller):
    remember(client, caller)
    host = await call(caller=caller, shadow=True, tools=["recall", "forget"])
    assert [message["content"] for message in await host.turn(QUESTION)] == ["Help the caller.", QUESTION]
    assert host.llm.tool_names == []
    await until(lambda: stored(client, caller, host.memory.call_id))
    (recorded,) = [found for found in client.inspect(caller).calls if found.shadow]
    assert recorded.turns[0].recalled


async def test_shadow_mode_does_not_wait_for_the_call_to_open(sidecar, caller):
    attaching = attach(Host().session, caller=caller, shadow=True, client=sidecar.async_client())
    with pytest.raises(StopIteration) as finished:  # in one step, so it has awaited nothing
        attaching.send(None)
    await finished.value.value.end()
