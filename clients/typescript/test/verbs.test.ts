import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { test } from 'node:test';
import { context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { Client } from 'earmark-client';
import { knownCaller, memory, PHARMACY, QUESTION, relay } from './support.js';

test('the five verbs, and any other route', async () => {
  const caller = await knownCaller();
  assert.match((await memory.recall({ caller, query: QUESTION })).primer, /Juniper/);
  const matter = await memory.post('matters/create', { caller, kind: 'order', reference: 'A-17' });
  assert.equal((await memory.post('profile', { caller })).matters[0]?.id, matter.id);
  assert.equal((await memory.sleep({ caller })).callers, 1);
  assert.equal((await memory.inspect({ caller })).episodes[0]?.text, PHARMACY);
  assert.equal((await memory.forget({ caller })).callers, 1);
  assert.deepEqual((await memory.inspect({ caller })).episodes, []);
});

test('an undefined id does not forget the whole caller', async () => {
  const caller = await knownCaller();
  await assert.rejects(memory.forget({ caller, memory_id: undefined }), { code: 'bad_request', status: 422 });
  assert.equal((await memory.inspect({ caller })).episodes.length, 1);
});

test('the compiler refuses what the sidecar would', async () => {
  // @ts-expect-error: a misspelt field
  await assert.rejects(memory.recall({ caller: 'x', query: 'x', limt: 1 }), /limt/);
  // @ts-expect-error: no such speaker
  await assert.rejects(memory.remember({ caller: 'x', turns: [{ speaker: 'user', text: 'x' }] }), /speaker/);
  // @ts-expect-error: no such route
  await assert.rejects(memory.post('recal', {}), { code: 'not_found' });
});

test("a request carries the host's span", async (t) => {
  const echo = createServer((request, response) => response.end(JSON.stringify(request.headers)));
  await once(echo.listen(0, '127.0.0.1'), 'listening');
  t.after(() => echo.close());
  const span = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), traceFlags: 1 };
  t.mock.method(context, 'active', () => trace.setSpanContext(ROOT_CONTEXT, span));
  const headers = await new Client({ url: `http://127.0.0.1:${(echo.address() as AddressInfo).port}` }).sleep();
  assert.equal(headers.traceparent, `00-${span.traceId}-${span.spanId}-01`);
});

test('each failure has a code', async (t) => {
  const { line, client } = await relay(t);
  line.down = true;
  await assert.rejects(client.sleep(), { name: 'EarmarkError', code: 'unreachable' });
  await assert.rejects(new Client({ apiKey: 'wrong' }).sleep(), { code: 'unauthorized', status: 401 });
  await assert.rejects(new Client({ apiKey: 'se\ncret' }).sleep(), /Copy it again/);
  await assert.rejects(new Client({ url: 'no address' }).sleep(), { code: 'bad_url' });
});
