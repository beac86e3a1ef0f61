/** What has been said that the sidecar has not yet made durable. It is bounded, and the oldest goes first. */

import { encoded, type HostEvent, type Sent, type SidecarEvent } from './wire.js';

const MOST_AUDIO_S = 30;
const MOST_UNSENT_BYTES = 32 * 2 ** 20;
const MOST_EVENTS = 2000;
const JOINED_BYTES = 2 ** 15; // chunks that are waiting go out together, since each frame costs both ends

/** `offset` is in bytes into the call. */
type Audio = { type: 'audio'; data: Uint8Array; offset: number };
type Item = Audio | HostEvent;

export class ResendBuffer {
  overflowed = false;
  /** The sidecar's audio time at this client's first sample. */
  clockMs = 0;
  readonly #width: number;
  readonly #bytesPerSecond: number;
  readonly #warn: (message: string) => void;
  #sent: Item[] = [];
  #unsent: Item[] = [];
  #events = 0;
  #audioFrom = 0;
  #sentUntil = 0;
  #audioUntil = 0;
  #screen?: Sent<'screen'>;

  constructor(audio: Sent<'start'>['audio'], warn: (message: string) => void) {
    this.#width = (audio?.encoding ?? 'pcm_s16le') === 'pcm_s16le' ? 2 : 1;
    this.#bytesPerSecond = this.#width * (audio?.sample_rate ?? 1);
    this.#warn = warn;
  }

  get drained(): boolean {
    return !this.#unsent.length;
  }

  get unsentAudioS(): number {
    return (this.#audioUntil - this.#sentUntil) / this.#bytesPerSecond;
  }

  /** With the socket up, a whole recording may wait to be sent. With it down, old audio would only delay new. */
  addAudio(data: Uint8Array, connected: boolean): void {
    this.#unsent.push({ type: 'audio', data, offset: this.#audioUntil });
    this.#audioUntil += data.length;
    const recent = MOST_AUDIO_S * this.#bytesPerSecond;
    const heldFrom = Math.max(this.#sentUntil - recent, this.#audioUntil - (connected ? MOST_UNSENT_BYTES : recent));
    if (heldFrom - this.#audioFrom <= this.#bytesPerSecond) return; // it is trimmed a second at a time
    if (heldFrom > this.#sentUntil) this.#noteOverflow();
    this.#dropAudioBefore(heldFrom);
  }

  add(event: HostEvent): void {
    if (event.type === 'screen') this.#screen = event;
    this.#unsent.push(event);
    if (++this.#events > MOST_EVENTS) {
      this.#noteOverflow();
      this.#removeFirst((item) => item.type === 'transcript' || isFleeting(item));
    }
  }

  /** The next frame to send. It is kept until acknowledged, unless it matters only for the moment. */
  take(): Uint8Array | string | undefined {
    const item = this.#unsent.shift();
    if (!item) return undefined;
    if (isFleeting(item)) this.#events--;
    else this.#sent.push(item);
    if (item.type !== 'audio') return encoded(item);
    const chunks = [item.data];
    let size = item.data.length;
    for (let more = this.#unsent[0]; more?.type === 'audio' && size < JOINED_BYTES; more = this.#unsent[0]) {
      this.#sent.push(this.#unsent.shift()!);
      chunks.push(more.data);
      size += more.data.length;
    }
    this.#sentUntil = item.offset + size;
    return Buffer.concat(chunks);
  }

  /** Makes ready to send it all again, after what a new socket must be told. Gives its audio's start, in ms. */
  rewind(identity?: Sent<'identify'>): number {
    this.#unsent = this.#sent.splice(0).concat(this.#unsent);
    for (const standing of [this.#screen, this.unconfirmedCallers().length ? undefined : identity]) {
      if (standing && !this.#unsent.includes(standing)) {
        this.#unsent.unshift(standing);
        this.#events++;
      }
    }
    const first = this.#unsent.find((item) => item.type === 'audio');
    if (first && first.offset % this.#width) {
      first.data = first.data.subarray(1); // it started in mid-sample
      first.offset++;
    }
    return Math.floor(((first?.offset ?? this.#audioUntil) * 1000) / this.#bytesPerSecond);
  }

  /** True if the event answers something held here, and not something that another socket sent. */
  acknowledge(event: SidecarEvent): boolean {
    if (event.type === 'turn') this.#dropAudioBefore(((event.end_ms - this.clockMs) * this.#bytesPerSecond) / 1000);
    switch (event.type) {
      case 'turn':
      case 'stored':
        return this.#removeFirst((item) => item.type === 'transcript' && item.id === event.id);
      case 'identified':
        return this.#removeFirst((item) => item.type === 'identify' && item.caller === event.caller);
      case 'paused':
      case 'resumed':
        return this.#removeFirst((item) => `${item.type}d` === event.type);
      default:
        return false;
    }
  }

  unconfirmedCallers(): string[] {
    return this.#sent.concat(this.#unsent).flatMap((item) => (item.type === 'identify' ? [item.caller] : []));
  }

  dropSentAudio(): void {
    this.#sent = this.#sent.filter((item) => item.type !== 'audio');
  }

  #noteOverflow(): void {
    if (!this.overflowed) this.#warn('More was said than can be held for the sidecar, so the oldest of it is lost.');
    this.overflowed = true;
  }

  #dropAudioBefore(offset: number): void {
    const isNeeded = (item: Item) => item.type !== 'audio' || item.offset + item.data.length > offset;
    this.#audioFrom = Math.max(this.#audioFrom, offset);
    this.#sent = this.#sent.filter(isNeeded);
    this.#unsent = this.#unsent.filter(isNeeded);
  }

  #removeFirst(matches: (item: Item) => boolean): boolean {
    const items = this.#sent.some(matches) ? this.#sent : this.#unsent;
    const at = items.findIndex(matches);
    if (at < 0) return false;
    items.splice(at, 1);
    this.#events--;
    return true;
  }
}

function isFleeting(item: Item): boolean {
  return item.type === 'transcript' ? !item.final : ['get_primer', 'screen', 'feedback'].includes(item.type);
}
