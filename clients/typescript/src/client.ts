/** The verbs and live calls. Fields have the names that they have over HTTP. */

import { randomUUID } from 'node:crypto';
import { Address, parsed, refusal, unreachable } from './connection.js';
import { LiveCall } from './live-call.js';
import { type Body, encoded, type Reply, type Route, type Sent } from './wire.js';

const DEADLINE_MS = 200;

export interface ClientOptions {
  /** Else EARMARK_URL, else http://127.0.0.1:8570. */
  url?: string;
  /** Else EARMARK_API_KEY. */
  apiKey?: string;
  /** For one request. */
  timeoutMs?: number;
  /** Told why a live call has no memory. */
  warn?: (message: string) => void;
}

interface Deadline {
  /** The longest that `getPrimer` waits. */
  deadlineMs?: number;
}
export type LiveOptions = Omit<Sent<'start'>, 'type'> & Deadline;
export type FollowOptions = Omit<Sent<'follow'>, 'type'> & Deadline;

/** Every verb rejects with an `EarmarkError` when the sidecar refuses or can't be reached. */
export class Client {
  readonly #address: Address;
  readonly #timeoutMs: number;
  readonly #warn: (message: string) => void;

  constructor({ url, apiKey, timeoutMs = 120_000, warn }: ClientOptions = {}) {
    this.#address = new Address(url, apiKey);
    this.#timeoutMs = timeoutMs;
    this.#warn = warn ?? ((message) => console.warn(`earmark: ${message}`));
  }

  remember(body: Body<'remember'>): Promise<Reply<'remember'>> {
    return this.post('remember', body);
  }

  recall(body: Body<'recall'>): Promise<Reply<'recall'>> {
    return this.post('recall', body);
  }

  inspect(body: Body<'inspect'>): Promise<Reply<'inspect'>> {
    return this.post('inspect', body);
  }

  /** An id that is `undefined` is refused, so that a missing one can't turn into forgetting the whole caller. */
  forget(body: Body<'forget'>): Promise<Reply<'forget'>> {
    return this.post('forget', body);
  }

  sleep(body: Body<'sleep'> = {}): Promise<Reply<'sleep'>> {
    return this.post('sleep', body);
  }

  /** Any route under /v1, such as "profile" or "matters/create". */
  async post<Name extends Route>(route: Name, body: Body<Name>): Promise<Reply<Name>> {
    const url = this.#address.route(route);
    const request: RequestInit = {
      method: 'POST',
      headers: { ...this.#address.headers(), 'content-type': 'application/json' },
      body: encoded(route === 'forget' ? withNullIds(body) : body),
      redirect: 'manual',
      signal: AbortSignal.timeout(this.#timeoutMs),
    };
    let response: Response, text: string;
    try {
      response = await fetch(url, request);
      text = await response.text();
    } catch (error) {
      throw unreachable(url, error as Error);
    }
    const reply = response.ok && parsed(text);
    if (!reply) throw refusal(response.status, text);
    return reply;
  }

  /** A call to `open` and `end`. Give `caller` (someone you have verified) or `phone` (only a hint). */
  live({ deadlineMs = DEADLINE_MS, ...start }: LiveOptions): LiveCall {
    const opening = { ...start, type: 'start', call_id: start.call_id || randomUUID() } as const;
    return new LiveCall(this.#address, opening, deadlineMs, this.#warn);
  }

  /** A call that a bridge or a room listener started. `close` leaves it running. */
  follow({ deadlineMs = DEADLINE_MS, ...follow }: FollowOptions): LiveCall {
    return new LiveCall(this.#address, { ...follow, type: 'follow' }, deadlineMs, this.#warn);
  }
}

/** JSON would leave out an id that is undefined. */
function withNullIds(body: object): object {
  return Object.fromEntries(Object.entries(body).map(([key, id]) => [key, key.endsWith('_id') ? (id ?? null) : id]));
}
