/** The tests need a real sidecar, named by EARMARK_URL and EARMARK_API_KEY. Every caller is invented. */

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { TestContext } from 'node:test';
import { Client, type LiveCall, type SidecarEvent } from 'earmark-client';

export const PATIENCE_MS = 60_000;
export const PHARMACY = 'My pharmacy is the one on Juniper Street.';
export const QUESTION = 'Which pharmacy do I use?';
const sidecar = new URL(process.env.EARMARK_URL!);
export const memory = new Client();

export async function knownCaller(text = PHARMACY): Promise<string> {
  const caller = randomUUID();
  await memory.remember({ caller, turns: [{ speaker: 'caller', text }] });
  return caller;
}

export async function stored(caller: string, call: LiveCall): Promise<string[]> {
  const { calls } = await memory.inspect({ caller });
  return calls.filter((found) => found.call_id === call.callId).flatMap((found) => found.turns.map((t) => t.text));
}

export function next(call: LiveCall, type: SidecarEvent['type']): Promise<SidecarEvent> {
  return new Promise((resolve) => call.onEvent((event) => event.type === type && resolve(event)));
}

/** A way to the sidecar that can be down, lose its answers, or be cut. */
export async function relay(t: TestContext) {
  const sockets: Socket[] = [];
  const line = { down: false, losingAnswers: false, cut: () => sockets.splice(0).forEach((s) => s.destroy()) };
  const server = createServer((near) => {
    if (line.down) return void near.destroy();
    const far = connect(Number(sidecar.port), sidecar.hostname);
    sockets.push(near.on('error', line.cut), far.on('error', line.cut));
    near.pipe(far);
    far.on('data', (data) => line.losingAnswers || near.write(data)).on('end', () => near.end());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => {
    server.close();
    line.cut();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { line, client: new Client({ url, warn: () => {} }) };
}
