/** Names for the types in schema.ts, which the build makes from the sidecar's OpenAPI schema. */

import type { components, paths } from './schema.js';

export type Schemas = components['schemas'];
export type SidecarEvent = Schemas['SidecarEvent'];

type Typed<Event> = Event extends { type?: infer Type } ? Event & { type: Type } : never;
export type HostEvent = Typed<Schemas['HostEvent']>;
export type Sent<Type extends HostEvent['type']> = Extract<HostEvent, { type: Type }>;

type Json<Content> = { content: { 'application/json': Content } };

/** Every JSON route under /v1, such as "recall" or "matters/create". */
export type Route = {
  [Path in keyof paths]: paths[Path] extends { post: { responses: { 200: Json<unknown> } } }
    ? Path extends `/v1/${infer Name}`
      ? Name
      : never
    : never;
}[keyof paths];

type Operation<Name extends Route> = paths[`/v1/${Name}`]['post'];
export type Body<Name extends Route> =
  Operation<Name> extends { requestBody?: Json<infer Content> } ? NonNullable<Content> : Record<string, never>;
export type Reply<Name extends Route> =
  Operation<Name> extends { responses: { 200: Json<infer Content> } } ? Content : never;

/** Half an emoji, as `slice` can leave, is not text that the sidecar can read. */
export function encoded(message: object): string {
  return JSON.stringify(message, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
}
