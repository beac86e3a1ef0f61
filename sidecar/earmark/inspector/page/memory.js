// One reply of `inspect`, indexed, and how each kind of memory is described.

import { chip } from "./dom.js";
import { words } from "./format.js";

const LISTS = ["matters", "facts", "promises", "lessons", "traits", "feelings", "episodes"];
const place = (callId, turnId) => JSON.stringify([callId, turnId]);

export class Memory {
  constructor(inspection = {}) {
    for (const list of [...LISTS, "clusters", "calls"]) this[list] = inspection[list] ?? [];
    this.all = LISTS.flatMap((list) => this[list]);
    this.byId = new Map(this.all.map((memory) => [memory.id, memory]));
    this.summaries = this.episodes.filter((each) => each.kind === "summary");
    this.episodes = this.episodes.filter((each) => each.kind !== "summary");
    const placed = (call) => call.turns.map((turn) => [place(call.call_id, turn.turn_id), { ...turn, call }]);
    this.turns = new Map(this.calls.flatMap(placed));
  }

  /** The stored turns that a memory came from. One from the host's records has none. */
  turnsBehind(memory) {
    return memory.sources.map((source) => this.turns.get(place(source.call_id, source.turn_id))).filter(Boolean);
  }
}

const OVER = ["historical", "done", "retired", "cancelled", "resolved", "past"];
export const isOver = (memory) => OVER.includes(memory.status) || Boolean(memory.retired);

export function statusChips(memory) {
  const tone = memory.status === "disputed" ? "disputed" : "plain";
  return [
    memory.critical && !isOver(memory) && chip("critical", "critical"),
    memory.status && memory.status !== "active" && chip(words(memory.status), tone),
    memory.retired && chip("retired"),
    memory.standing && chip("in every primer"),
    memory.stance && memory.stance !== "confident" && chip(memory.stance, "persona"),
    memory.imported && chip("on record"),
    memory.by_staff && chip("set by staff"),
  ];
}
