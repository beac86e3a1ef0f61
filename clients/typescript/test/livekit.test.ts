import assert from 'node:assert/strict';
import { test } from 'node:test';
import { initializeLogger, type llm, voice } from '@livekit/agents';
import { ParticipantKind } from '@livekit/rtc-node';
import { withMemory } from '../examples/livekit-agent.js';
import { knownCaller, PATIENCE_MS, QUESTION, stored } from './support.js';

class ScriptedLLM extends voice.testing.FakeLLM {
  asked: (string | undefined)[][] = [];

  override lookup(input: string) {
    return { input, content: 'Noted.' };
  }

  override chat(request: Parameters<voice.testing.FakeLLM['chat']>[0]) {
    this.asked.push(usersWords(request.chatCtx));
    return super.chat(request);
  }
}

function usersWords({ items }: llm.ChatContext) {
  return items.flatMap((item) => (item.type === 'message' && item.role === 'user' ? [item.textContent] : []));
}

test("the example primes a real AgentSession's replies, and stores both sides", async () => {
  initializeLogger({ pretty: false, level: 'error' });
  const [caller, model] = [await knownCaller(), new ScriptedLLM()];
  // LiveKit's default turn detector is a service in its cloud.
  const session = new voice.AgentSession({ llm: model, vad: null, turnHandling: { turnDetection: 'manual' } });
  const participant = { kind: ParticipantKind.STANDARD, identity: caller, attributes: {} };
  const { agent, call } = await withMemory(session, participant);
  call.deadlineMs = PATIENCE_MS;
  await call.open(PATIENCE_MS);
  await session.start({ agent, record: false });
  await session.generateReply({ instructions: 'Greet the caller.' }).waitForPlayout();
  await session.run({ userInput: QUESTION }).wait();

  const [greeting, reply] = model.asked;
  assert.match(greeting![0]!, /^<memory>.*Juniper/s);
  assert.equal(reply!.length, 1);
  assert.match(reply![0]!, /^<memory>.*Juniper.*<\/memory>\nWhich pharmacy/s);
  assert.deepEqual(usersWords(session.history), [QUESTION]);
  await session.close();
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), true);
  assert.deepEqual(await stored(caller, call), ['Noted.', QUESTION, 'Noted.']);
});
