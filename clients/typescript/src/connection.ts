/** Where the sidecar is, and how its refusals become errors. */

import { context, isSpanContextValid, trace } from '@opentelemetry/api';

/** `code` is stable and meant for programs. `message` names the cause and the remedy. */
export class EarmarkError extends Error {
  override name = 'EarmarkError';

  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

export class Address {
  readonly #url: string;
  readonly #key: string;

  constructor(url = process.env.EARMARK_URL || 'http://127.0.0.1:8570', key = process.env.EARMARK_API_KEY ?? '') {
    this.#url = url.replace(/\/+$/, '');
    this.#key = key.trim();
  }

  route(name: string): string {
    if (!/^https?:\/\//i.test(this.#url) || !URL.canParse(this.#url)) {
      throw new EarmarkError('bad_url', `${this.#url} is not an http:// or https:// address.`);
    }
    return `${this.#url}/v1/${name}`;
  }

  headers(): Record<string, string> {
    if (/[^ -~]/.test(this.#key)) {
      throw new EarmarkError('unauthorized', 'The API key has characters that no key has. Copy it again.', 401);
    }
    const parent = traceparent();
    return { ...(this.#key && { authorization: `Bearer ${this.#key}` }), ...(parent && { traceparent: parent }) };
  }
}

/** The host's current span, in W3C's form. No baggage is sent. */
export function traceparent(): string | undefined {
  const span = trace.getSpanContext(context.active());
  return span && isSpanContextValid(span) ? `00-${span.traceId}-${span.spanId}-0${span.traceFlags & 1}` : undefined;
}

export function parsed(json: string): any {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function refusal(status: number, body: string): EarmarkError {
  const problem = parsed(body)?.error;
  return typeof problem?.code === 'string'
    ? new EarmarkError(problem.code, problem.message, status)
    : new EarmarkError('bad_reply', `The server answered ${status}, and not as Earmark does. Check its URL.`, status);
}

export function unreachable(url: string, error: Error): EarmarkError {
  const reason = (error.cause instanceof Error && error.cause.message) || error.message;
  const advice = /certificate/i.test(reason)
    ? 'If its CA is private, set NODE_EXTRA_CA_CERTS.'
    : 'Is `earmark serve` running?';
  return new EarmarkError('unreachable', `No answer from ${url} (${reason}). ${advice}`, 503);
}
