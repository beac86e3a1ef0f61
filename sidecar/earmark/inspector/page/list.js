// Everything that the graph draws, as tables for keyboards and screen readers.

import { linkTo } from "./detail.js";
import { $, button, empty, fill, h } from "./dom.js";
import { day, percent, plain, whole, words } from "./format.js";
import { isOver, statusChips } from "./memory.js";
import { on, state } from "./state.js";

const PAGE = 50;
const SECTIONS = ["matters", "facts", "promises", "lessons", "traits", "feelings", "summaries", "episodes"];
const filter = h("input", { type: "search", "aria-label": "Filter", placeholder: "Filter", oninput: draw });
const tables = h("div");
let lengths = {};

export function nothingToShow() {
  if (!state.caller) return ["Find a caller", "Search above, or type a new name and talk to give them a first memory."];
  if (!state.loaded) return ["Loading…", ""];
  return state.at
    ? ["Nothing was remembered yet", "Move the timeline forward."]
    : ["Nothing is remembered of this caller", "Memories appear here as they are spoken."];
}

function row(memory) {
  const note = memory.applied != null ? `applied ${memory.applied}, helped ${memory.helped}` : memory.reason;
  const salience = memory.salience != null && [
    h("meter", { value: memory.salience, "aria-hidden": "true" }),
    percent(memory.salience),
  ];
  return h(
    isOver(memory) ? "tr.over" : "tr",
    h("th", { scope: "row" }, linkTo(memory), statusChips(memory), note && h("span.hint", note)),
    h("td", day(memory.said_at)),
    h("td", salience),
  );
}

function table(name, memories) {
  const length = lengths[name] ?? PAGE;
  const more = () => {
    lengths[name] = length + 4 * PAGE;
    draw();
    tables.querySelector(`[data-key="${CSS.escape(memories[length].id)}"]`).focus();
  };
  const title = h("th", { scope: "col" }, name, h("span.hint", whole(memories.length)));
  const head = h(
    "tr",
    title,
    ["said", "salience"].map((text) => h("th", { scope: "col" }, text)),
  );
  return [
    h("table", { "aria-label": name }, h("thead", head), h("tbody", memories.slice(0, length).map(row))),
    memories.length > length && button(`Show more ${name}`, more),
  ];
}

function clusters({ clusters, byId }) {
  const members = (cluster) => cluster.fact_ids.map((id) => byId.get(id)?.text).filter(Boolean);
  const item = (cluster) => h("li", `Since ${day(cluster.since)}: ${members(cluster).join("; ")}`);
  return clusters.length > 0 && [h("h3", "Facts that are recalled together"), h("ul", clusters.map(item))];
}

function matches({ text, kind, relation, group, subject }, wanted) {
  const known = plain(words([text, kind, relation, group, subject].join(" ")));
  return wanted.every((word) => known.includes(word));
}

function draw() {
  filter.hidden = !state.shown.all.length;
  if ($("list").hidden) return fill(tables);
  if (filter.hidden) return fill(tables, empty(...nothingToShow()));
  const wanted = plain(words(filter.value)).split(/\s+/);
  const found = SECTIONS.map((name) => {
    const memories = state.shown[name].filter((memory) => matches(memory, wanted));
    return (
      memories.length > 0 &&
      table(
        name,
        memories.sort((a, b) => Date.parse(b.said_at) - Date.parse(a.said_at)),
      )
    );
  });
  fill(tables, found.some(Boolean) ? found : empty("Nothing matches", "Try fewer letters."), clusters(state.shown));
}

fill($("list"), filter, tables);
on("memory", draw);
on("view", draw);
on("caller", () => {
  lengths = {};
  filter.value = "";
});
