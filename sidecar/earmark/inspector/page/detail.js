// The card for one chosen memory: its values, the turns it came from, and what can be done to it.

import { forgetButton, rulingsOn } from "./actions.js";
import { $, button, fill, h } from "./dom.js";
import { counted, day, percent, words } from "./format.js";
import { statusChips } from "./memory.js";
import { emit, isPast, on, state } from "./state.js";

const MOST_TURNS = 12;
const card = $("detail");
let chosenId = null;
let opener = null;

function values(memory) {
  const others = (memory.disputed_with ?? []).map((id) => state.shown.byId.get(id)?.text);
  const shown = {
    [memory.sources.some((source) => source.call_id) ? "Said" : "Entered"]: day(memory.said_at),
    Confirmed: memory.confirmed_at && day(memory.confirmed_at),
    Relation: memory.relation && words(memory.relation),
    Held: memory.valid_from && `${day(memory.valid_from)} to ${memory.valid_to ? day(memory.valid_to) : "now"}`,
    Reason: memory.reason,
    Against: others.join("; "),
    Due: memory.due && day(`${memory.due}T12:00`),
    Salience: memory.salience != null && percent(memory.salience),
    Confidence: memory.confidence != null && percent(memory.confidence),
    Evidence:
      memory.calls != null && `${counted(memory.calls, "call")} for, ${counted(memory.against, "turn")} against`,
    Use: memory.applied != null && `applied ${memory.applied}, helped ${memory.helped}`,
    Steps:
      memory.steps?.length > 1 &&
      h(
        "ol",
        memory.steps.map((step) => h("li", step)),
      ),
    History:
      memory.history &&
      h(
        "ol",
        memory.history.map((event) => h("li", `${day(event.at)}: ${event.text}`)),
      ),
    Asked: memory.question,
    State: memory.state,
    Sounded: memory.note,
    Summary: state.shown.byId.get(memory.summary_id)?.text,
  };
  return h(
    "dl",
    Object.entries(shown).map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}

export function quoted(turn) {
  const who = `${turn.name ?? turn.speaker}, ${day(turn.said_at ?? turn.call.started_at)}`;
  return h("blockquote", turn.text, h("cite", who));
}

function draw() {
  const memory = state.shown.byId.get(chosenId);
  card.hidden = !memory || !$("comparison").hidden;
  if (!memory) return fill(card);
  const turns = memory.kind === "episode" ? [] : state.shown.turnsBehind(memory);
  fill(
    card,
    h("div.heading", h("span.eyebrow", memory.kind), statusChips(memory), button("Close", close, "small.quiet")),
    h("h2", memory.text),
    values(memory),
    turns.slice(0, MOST_TURNS).map(quoted),
    turns.length > MOST_TURNS && h("p.hint", `and ${counted(turns.length - MOST_TURNS, "more turn")}`),
    isPast()
      ? h("p.hint", "This is the past. Go to Now to change it.")
      : h("div.row", rulingsOn(memory), forgetButton(memory)),
  );
}

function close() {
  emit("chosen", null);
  opener?.focus({ preventScroll: true });
}

/** A memory's text, as a button that opens its card. */
export const linkTo = (memory) =>
  h("button.link", { "data-key": memory.id, onclick: () => emit("chosen", memory.id) }, memory.text);

card.onkeydown = (event) => event.key === "Escape" && close();
on("memory", draw);
on("view", draw);
on("chosen", (id) => {
  chosenId = id;
  draw();
  if (!id) return;
  opener = document.activeElement;
  card.focus();
});
