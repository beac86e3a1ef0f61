import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Client } from 'earmark-client';
import { knownCaller, memory, next, PATIENCE_MS, PHARMACY, QUESTION, relay, stored } from './support.js';

test('caller ID recalls nothing until identify, and a pause keeps nothing', async () => {
  const caller = await knownCaller();
  const call = await memory.live({ phone: '2025550143', deadlineMs: PATIENCE_MS }).open(PATIENCE_MS);
  call.transcript('caller', QUESTION);
  assert.equal(await call.getPrimer(), '');
  assert.throws(() => call.identify(' '), { code: 'bad_request' });
  assert.throws(() => call.transcript('caller', 'a'.repeat(20_001)), { code: 'bad_request' });
  call.identify(caller);
  assert.match(await call.getPrimer(QUESTION), /Juniper/);
  call.pause();
  call.transcript('caller', 'I keep bees on the roof.');
  call.resume();
  call.transcript('agent', 'That is the one nearby \u{1F44D}'.slice(0, -1));
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), true);
  assert.equal(await call.end({ discard: true }), false);
  assert.deepEqual((await stored(caller, call)).map((text) => text.slice(0, 11)), ['Which pharm', 'That is the']);
});

test('a sidecar that is down, then mute, then cut off costs only the primers', async (t) => {
  const { line, client } = await relay(t);
  const caller = randomUUID();
  line.down = true;
  const call = await client.live({ phone: '', deadlineMs: 50 }).open(PATIENCE_MS);
  call.transcript('caller', PHARMACY);
  assert.deepEqual([call.connected, call.error?.code, await call.getPrimer()], [false, 'unreachable', '']);

  line.down = false;
  await next(call, 'turn');
  const follower = await memory.follow({ call_id: call.callId }).open(PATIENCE_MS);
  line.losingAnswers = true;
  call.identify(caller);
  call.transcript('agent', 'Noted.');
  const tookEffect = next(follower, 'stored');
  assert.deepEqual([call.connected, await call.getPrimer(QUESTION)], [true, '']);
  await tookEffect;
  await follower.close();

  line.losingAnswers = false;
  line.cut();
  call.transcript('caller', 'I keep bees on the roof.');
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), true);
  assert.deepEqual(await stored(caller, call), [PHARMACY, 'Noted.', 'I keep bees on the roof.']);
});

test('speech that a cut falls in is heard whole, and once', async (t) => {
  const { line, client } = await relay(t);
  const [caller, speech] = [randomUUID(), readFileSync(process.env.SPEECH_PCM!)];
  const call = await client.live({ caller, audio: { sample_rate: 16_000 } }).open(PATIENCE_MS);
  line.losingAnswers = true;
  call.sendAudio(speech.subarray(0, 1001));
  await call.drain();
  line.cut();
  line.losingAnswers = false;
  call.sendAudio(speech.subarray(1001));
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), true);
  const turns = await stored(caller, call);
  assert.equal(turns.length, 1);
  assert.match(turns[0]!, /pharmacy/i);
});

test('only a refusal for good makes opening reject', async () => {
  const warnings: string[] = [];
  const call = new Client({ apiKey: 'wrong', warn: (message) => warnings.push(message) }).live({ caller: 'x' });
  await assert.rejects(call.open(PATIENCE_MS), { code: 'unauthorized' });
  call.transcript('caller', QUESTION);
  assert.deepEqual([await call.getPrimer(), await call.end(), warnings.length], ['', false, 1]);
  await assert.rejects(new Client({ warn: () => {} }).live({}).open(PATIENCE_MS), /give caller/);
});

test('a long outage drops the oldest audio, and end says so', async (t) => {
  const { line, client } = await relay(t);
  line.down = true;
  const call = await client.live({ caller: randomUUID(), audio: { sample_rate: 8000 }, transcripts: 'host' }).open();
  for (let second = 0; second < 40; second++) call.sendAudio(new Int16Array(8000));
  line.down = false;
  const closed = next(call, 'closed');
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), false);
  assert.equal((await closed).reason, 'ended');
});

test('a shadow call gives no primer, and a failing listener does no harm', async () => {
  const [caller, warnings] = [await knownCaller(), [] as string[]];
  const call = new Client({ warn: (message) => warnings.push(message) }).live({ caller, shadow: true });
  call.onEvent(() => assert.fail('a fault of the host'));
  await call.open(PATIENCE_MS);
  assert.deepEqual([call.openingPrimer, await call.getPrimer(QUESTION)], ['', '']);
  assert.equal(await call.end({ timeoutMs: PATIENCE_MS }), true);
  assert.match(warnings[0]!, /a fault of the host/);
});
