export { Client, type ClientOptions, type FollowOptions, type LiveOptions } from './client.js';
export { EarmarkError } from './connection.js';
export type { EndOptions, LiveCall, TranscriptOptions } from './live-call.js';
export type { Body, Reply, Route, Schemas, SidecarEvent } from './wire.js';
