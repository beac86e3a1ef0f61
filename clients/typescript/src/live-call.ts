/** A live call from the host's side. Once open it fails open: a sidecar that is down or slow only means no memory. */

import { randomUUID } from 'node:crypto';
import { type Address, EarmarkError, traceparent } from './connection.js';
import { Link, type Opening } from './link.js';
import type { HostEvent, Sent, SidecarEvent } from './wire.js';

const LONGEST_TEXT = 20_000;
const LONGEST_ID = 256;
const LARGEST_FRAME = 2 ** 18;
const PROSODY_BATCH_S = 0.32; // audio that is only for prosody costs the sidecar far less in batches

export type TranscriptOptions = Partial<Omit<Sent<'transcript'>, 'type' | 'speaker' | 'text'>>;
export type EndOptions = Omit<Sent<'end'>, 'type'> & { timeoutMs?: number };

/** From `Client.live` or `Client.follow`. The methods that give no promise never wait. */
export class LiveCall {
  readonly callId: string;
  deadlineMs: number;
  openingPrimer = '';
  /** The caller's remembered names, for your recogniser. */
  names: string[] = [];
  readonly #link: Link;
  readonly #warn: (message: string) => void;
  readonly #batchS: number;
  readonly #listeners = new Set<(event: SidecarEvent) => unknown>();
  readonly #waiting = new Set<() => void>();
  readonly #answers = new Map<unknown, string | undefined>(); // by request
  #running?: Promise<void>;
  #endedCleanly?: boolean; // undefined until the link has stopped
  #shadow: boolean;
  #traced = false;
  #paused = false;
  #ending = false;

  constructor(address: Address, opening: Opening, deadlineMs: number, warn: (message: string) => void) {
    const start = opening.type === 'start' ? opening : undefined;
    this.callId = opening.call_id;
    this.deadlineMs = deadlineMs;
    this.#shadow = start?.shadow ?? false;
    this.#batchS = start?.transcripts === 'host' ? PROSODY_BATCH_S : 0;
    this.#warn = warn;
    this.#link = new Link(address, opening, { event: (e) => this.#onEvent(e), progress: () => this.#wake(), warn });
  }

  get connected(): boolean {
    return this.#link.connected;
  }

  /** Why it is not connected. */
  get error(): EarmarkError | undefined {
    return this.#link.error;
  }

  /**
   * Waits for the opening primer. It rejects if the call is refused for good, as for a bad key.
   * If the sidecar is only down or slow, it resolves with `connected` false and goes on trying.
   */
  async open(timeoutMs = 2000): Promise<this> {
    this.#running ??= this.#link.run().then((ended) => {
      this.#endedCleanly = ended;
      this.#wake();
    });
    await this.#until(() => this.connected || !!this.error, timeoutMs);
    if (this.#stopped && this.error) throw this.error;
    return this;
  }

  /** The caller's mono audio, in the format that the call was started with. It is copied. */
  sendAudio(chunk: ArrayBufferView): void {
    if (this.#paused || this.#over) return;
    const bytes = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    for (let at = 0; at < bytes.length; at += LARGEST_FRAME) {
      this.#link.buffer.addAudio(bytes.slice(at, at + LARGEST_FRAME), this.connected);
    }
    if (this.#link.buffer.unsentAudioS >= this.#batchS) void this.#link.flush();
  }

  /** Waits until all has been sent. Call it between chunks of a recording, since the buffer is bounded. */
  async drain(): Promise<void> {
    void this.#link.flush();
    await this.#until(() => this.#link.buffer.drained);
  }

  transcript(speaker: Sent<'transcript'>['speaker'], text: string, options: TranscriptOptions = {}): void {
    const final = options.final ?? true;
    if (!text.trim() || this.#paused || !(final || this.connected)) return;
    const id = final ? checked('id', options.id || randomUUID()) : undefined;
    if (speaker !== 'caller' && speaker !== 'agent') throw badRequest('speaker: give "caller" or "agent"');
    if (options.name != null) checked('name', options.name);
    this.#send({ ...options, type: 'transcript', speaker, text: checked('text', text, LONGEST_TEXT), final, id });
  }

  /** A tool call of the agent's, with `text` saying what was tried. One that fails and then works is a lesson. */
  tool(name: string, text: string, { ok }: { ok: boolean }): void {
    this.transcript('agent', text, { tool: { name: checked('name', name), ok } });
  }

  /** On the latest primer, or that of `turn`, or one memory. It is not sent again after a dropped socket. */
  feedback(feedback: Omit<Sent<'feedback'>, 'type'>): void {
    this.#send({ ...feedback, type: 'feedback' });
  }

  screen(screen: Omit<Sent<'screen'>, 'type'>): void {
    this.#send({ ...screen, type: 'screen' });
  }

  /** You have verified who this is. A second call corrects the first. */
  identify(caller: string, name?: string): void {
    const who = { caller: checked('caller', caller), name: name == null ? undefined : checked('name', name) };
    this.#send({ type: 'identify', ...who });
    this.openingPrimer = '';
    this.names = [];
    for (const request of this.#answers.keys()) this.#answers.set(request, '');
    this.#wake();
  }

  /** Nothing is heard or kept until `resume`. */
  pause(): void {
    this.#paused = true;
    this.#send({ type: 'pause' });
  }

  resume(): void {
    this.#paused = false;
    this.#send({ type: 'resume' });
  }

  /**
   * The primer for the words that the agent is about to answer, or with none for the caller's latest.
   * It is "" if nothing helps, if the sidecar misses `deadlineMs`, and always, at once, in shadow mode.
   */
  async getPrimer(text?: string): Promise<string> {
    if (this.#shadow || !this.connected || this.#over) return '';
    const request = randomUUID();
    const parent = this.#traced ? traceparent() : undefined;
    this.#answers.set(request, undefined);
    this.#send({ type: 'get_primer', request_id: request, text: text?.slice(-LONGEST_TEXT), traceparent: parent });
    await this.#until(() => this.#answers.get(request) !== undefined, this.deadlineMs);
    const primer = this.#answers.get(request) ?? '';
    this.#answers.delete(request);
    return primer;
  }

  /** Gives a function that removes the listener. */
  onEvent(listener: (event: SidecarEvent) => unknown): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** True if the sidecar has the whole call. `wait` waits for fusion, and `discard` keeps nothing. */
  async end({ wait = false, discard = false, timeoutMs = wait ? 120_000 : 5000 }: EndOptions = {}): Promise<boolean> {
    const tooLate = discard && this.#over;
    this.#send({ type: 'end', wait, discard });
    this.#ending = true;
    await this.#until(() => this.#stopped, timeoutMs);
    await this.close();
    return !!this.#endedCleanly && !this.#link.buffer.overflowed && !tooLate;
  }

  /** Drops the socket at once. A follower leaves this way without ending the call. */
  async close(): Promise<void> {
    this.#link.stop();
    await this.#running;
  }

  get #stopped(): boolean {
    return this.#endedCleanly !== undefined;
  }

  get #over(): boolean {
    return this.#ending || this.#stopped;
  }

  #send(event: HostEvent): void {
    if (this.#over) return;
    this.#link.buffer.add(event);
    void this.#link.flush();
  }

  /** It also gives up once the link has stopped. */
  #until(condition: () => boolean, timeoutMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#waiting.delete(check);
        resolve();
      };
      const check = () => (!this.#running || this.#stopped || condition()) && finish();
      const timer = timeoutMs === undefined ? undefined : setTimeout(finish, timeoutMs);
      this.#waiting.add(check);
      check();
    });
  }

  #wake(): void {
    for (const check of this.#waiting) check();
  }

  #onEvent(event: SidecarEvent): void {
    const { buffer } = this.#link;
    const own = buffer.acknowledge(event);
    if (event.type === 'ready') {
      this.#shadow ||= event.shadow;
      this.#traced = event.traced;
    }
    if (event.type === 'ready' || event.type === 'identified') {
      const stale = this.#shadow || buffer.unconfirmedCallers().length;
      this.openingPrimer = stale ? '' : event.primer;
      this.names = stale ? [] : (event.names ?? []);
    } else if ((event.type === 'paused' || event.type === 'resumed') && !own) {
      this.#paused = event.type === 'paused'; // another socket on this call asked for it
      buffer.dropSentAudio();
    } else if (event.type === 'primer' && this.#answers.has(event.request_id)) {
      this.#answers.set(event.request_id, this.#answers.get(event.request_id) ?? event.text);
    } else if (event.type === 'error') {
      this.#warn(`The sidecar reports ${event.code}: ${event.message}`);
    }
    this.#wake();
    for (const listener of this.#listeners) {
      (async () => listener(event))().catch((error) => this.#warn(`An event's listener failed: ${error}`));
    }
  }
}

/** What the sidecar refuses is never acknowledged, so it would be lost with only a warning. */
function checked(field: string, value: string, longest = LONGEST_ID): string {
  if (typeof value !== 'string' || !value.trim() || (value.length > longest && [...value].length > longest)) {
    throw badRequest(`${field}: give a string of up to ${longest} characters that is not blank`);
  }
  return value.toWellFormed();
}

function badRequest(message: string): EarmarkError {
  return new EarmarkError('bad_request', message, 422);
}
