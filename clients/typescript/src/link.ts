/** Keeps one call's socket open: reconnects, reopens the same call, and sends again what was not acknowledged. */

import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { type Address, EarmarkError, parsed, refusal, unreachable } from './connection.js';
import { ResendBuffer } from './resend-buffer.js';
import { encoded, type Sent, type SidecarEvent } from './wire.js';

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;
const HANDSHAKE_MS = 5000;
const PING_MS = 5000;
const SILENT_MS = 60_000; // a pong waits behind any audio that the sidecar has yet to read

export type Opening = (Sent<'start'> & { call_id: string }) | Sent<'follow'>;

export interface Watcher {
  event(event: SidecarEvent): void;
  /** The buffer has emptied, or the link has gone up or down. */
  progress(): void;
  warn(message: string): void;
}

export class Link {
  readonly buffer: ResendBuffer;
  connected = false;
  /** Why the last attempt failed. */
  error?: EarmarkError;
  readonly #address: Address;
  readonly #watcher: Watcher;
  #opening: Opening;
  #socket?: WebSocket;
  #sending?: WebSocket;
  #stopped = new AbortController();
  #wasReady = false;
  #conflicts = 0;
  #offsetMs = 0;
  #speakingFor?: Sent<'identify'>; // `start` can say who the caller is, but not who speaks

  constructor(address: Address, opening: Opening, watcher: Watcher) {
    this.buffer = new ResendBuffer(opening.type === 'start' ? opening.audio : undefined, watcher.warn);
    this.#address = address;
    this.#opening = opening;
    this.#watcher = watcher;
  }

  /** True once the call has ended, and false if it was stopped or the sidecar has refused it for good. */
  async run(): Promise<boolean> {
    const { signal } = this.#stopped;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; ) {
      try {
        if (await this.#session()) return true;
      } catch (thrown) {
        if (signal.aborted) break;
        const error = thrown instanceof EarmarkError ? thrown : new EarmarkError('bad_request', String(thrown));
        if (this.error?.code !== error.code) this.#watcher.warn(`No memory for now: ${error.message}`);
        this.error = error;
        if (!this.#mayPass(error)) break;
      } finally {
        retryMs = this.connected ? FIRST_RETRY_MS : Math.min(2 * retryMs, LONGEST_RETRY_MS);
        this.connected = false;
      }
      this.#watcher.progress();
      await sleep((retryMs * (1 + Math.random())) / 2, undefined, { signal }).catch(() => {});
    }
    return false;
  }

  stop(): void {
    this.#stopped.abort();
    this.#socket?.terminate();
  }

  /** Call it after adding to the buffer. Frames go one at a time, so that a slow socket pushes back. */
  async flush(): Promise<void> {
    const socket = this.#socket;
    if (!socket || socket === this.#sending) return;
    this.#sending = socket;
    let frame: Uint8Array | string | undefined;
    while (this.connected && socket.readyState === socket.OPEN && (frame = this.buffer.take()) !== undefined) {
      await new Promise((done) => socket.send(frame!, done));
    }
    if (this.#sending === socket) this.#sending = undefined;
    this.#watcher.progress();
  }

  #mayPass(error: EarmarkError): boolean {
    // An `identify` may have taken effect just as the socket dropped, so try as each of those callers.
    if (error.code === 'call_conflict') return ++this.#conflicts <= this.buffer.unconfirmedCallers().length;
    return error.status >= 500 || error.status === 429;
  }

  async #session(): Promise<boolean> {
    const url = this.#address.route(this.#opening.type === 'start' ? 'live' : 'follow');
    const options = { headers: this.#address.headers(), handshakeTimeout: HANDSHAKE_MS, perMessageDeflate: false };
    const socket = (this.#socket = new WebSocket(url, options));
    const silence = setTimeout(() => socket.terminate(), SILENT_MS);
    const pings = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), PING_MS);
    try {
      return await new Promise<boolean>((resolve, reject) => {
        socket.on('open', () => socket.send(encoded(this.#reopening())));
        socket.on('pong', () => silence.refresh());
        socket.on('error', (error) => reject(unreachable(url, error)));
        socket.on('close', () => reject(unreachable(url, new Error('the socket closed'))));
        socket.on('unexpected-response', async (_, response) => {
          reject(refusal(response.statusCode ?? 500, await text(response).catch(() => '')));
        });
        socket.on('message', (frame) => {
          try {
            const ended = this.#receive(parsed(String(frame)));
            if (ended !== undefined) resolve(ended);
          } catch (error) {
            reject(error);
          }
        });
      });
    } finally {
      clearTimeout(silence);
      clearInterval(pings);
      socket.removeAllListeners('message').terminate();
    }
  }

  #reopening(): Opening {
    this.#offsetMs = this.buffer.rewind(this.#speakingFor);
    const opening = { ...this.#opening };
    if (opening.type === 'start' && opening.audio && this.#wasReady) {
      opening.audio = { ...opening.audio, offset_ms: this.buffer.clockMs + this.#offsetMs };
    }
    if (opening.type === 'start' && this.#conflicts) {
      opening.caller = this.buffer.unconfirmedCallers().at(-this.#conflicts);
    }
    return opening;
  }

  /** Once the socket is done with, it says whether the call is over too. */
  #receive(event: SidecarEvent | undefined): boolean | undefined {
    if (!event) return undefined;
    if (event.type === 'error' && event.status) throw new EarmarkError(event.code, event.message, event.status);
    if (event.type === 'ready') {
      this.buffer.clockMs = event.audio_ms - this.#offsetMs;
      this.connected = this.#wasReady = true;
      this.error = undefined;
      this.#conflicts = 0;
    } else if (event.type === 'identified' && this.#opening.type === 'start') {
      const { caller, name } = event;
      this.#opening = { ...this.#opening, caller };
      this.#speakingFor = name ? { type: 'identify', caller, name } : undefined;
    } else if (event.type === 'closed' && event.reason === 'failed') {
      this.connected = false; // so that it backs off: the disk is likely still full
      throw new EarmarkError('call_failed', 'The sidecar could not store a turn. Its log says why.', 503);
    } else if (event.type === 'closed' && !this.#isFinal(event.reason)) {
      return false;
    }
    this.#watcher.event(event);
    if (event.type === 'ready') void this.flush();
    return event.type === 'closed' || undefined;
  }

  /** A call that another client has taken over is that client's, or the two would take it by turns for ever. */
  #isFinal(reason: string): boolean {
    return reason === 'ended' || (reason === 'replaced' && this.#opening.type === 'start');
  }
}
