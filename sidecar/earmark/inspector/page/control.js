// What needs an operator, and the switches and buttons for one caller.

import { action, exportCaller, rulingsOn, sleep } from "./actions.js";
import { post } from "./api.js";
import { linkTo } from "./detail.js";
import { $, chip, empty, fill, h, reporting, toast } from "./dom.js";
import { forgetCall, forgetCaller, turnMemoryOff, turnSignalOff } from "./erasing.js";
import { counted, day, dayAndTime } from "./format.js";
import { guarded } from "./guard.js";
import { isOver, statusChips } from "./memory.js";
import { isPast, on, state } from "./state.js";

const PARTS = { reason: "Called about", done: "Done", open: "Still open", changed: "Changed" };
const MOST_LISTED = 20;
const SWITCHES = {
  memory: "Whether anything is kept",
  prosody: "How they sounded",
  screen: "What was on their screen",
  engrams: "Words and voice, fused",
};
let consent = null;

async function readConsent(changes = {}) {
  const { caller } = state;
  if (!caller || $("control").hidden) return;
  const read = await post("consent", { caller, ...changes });
  if (caller === state.caller) consent = read;
  draw();
}

const flip = guarded(async (name) => {
  if (consent[name]) {
    await (name === "memory" ? turnMemoryOff() : turnSignalOff(name));
    return readConsent();
  }
  await readConsent({ [name]: true });
  toast(`Turned on ${name}.`);
});

function toggle([name, covers]) {
  const forAll = consent.off_for_everyone.includes(name);
  const onclick = (event) => {
    event.preventDefault(); // the switch shows what the sidecar says, and not what was clicked
    return flip(name);
  };
  const attributes = { type: "checkbox", role: "switch", "data-key": name, onclick };
  const input = h("input", { ...attributes, checked: consent[name], disabled: forAll || !state.overview.admin });
  return h(
    "li",
    h("label.switch", h("span", name, h("span.hint", forAll ? "Off for the whole tenant" : covers)), input),
  );
}

function section(title, items, item, none) {
  const more = items.length > MOST_LISTED && h("li.hint", `and ${items.length - MOST_LISTED} earlier`);
  const listed = items.slice(-MOST_LISTED).reverse();
  return [h("h3", title), h("ul.items.card", listed.map(item), more, !items.length && h("li.hint", none))];
}

function ruled(memory) {
  const about = h("div", linkTo(memory), memory.critical && chip("critical", "critical"));
  return h("li", { "data-key": memory.id }, about, h("div.row", rulingsOn(memory)));
}

function lesson(memory) {
  const share = h("meter", { value: memory.helped, max: memory.applied || 1, "aria-hidden": "true" });
  const use = h("p.hint", share, `applied ${memory.applied}, helped ${memory.helped}`);
  return h("li", h("div", linkTo(memory), statusChips(memory), use));
}

function call(stored) {
  const hint = h("span.hint", `${counted(stored.turns.length, "turn")}, ${stored.call_id}`);
  const about = h("span", dayAndTime(stored.started_at), hint);
  const forget = action("Forget call", () => forgetCall(stored), "small.quiet");
  const lines = stored.summary.map((line) => h("p.hint", `${PARTS[line.part]}: ${line.text}`));
  const summary = lines.length > 0 && h("details", h("summary", "Summary"), lines);
  return h("li", { "data-key": stored.call_id }, h("div.spread", about, forget), summary);
}

function heading() {
  if (state.at) return h("p.banner", `As it stood on ${day(state.at)}. Go to Now to change anything.`);
  if (!state.overview.admin) return h("p.hint", "Sign in with an admin key to change anything.");
  return h(
    "div.row",
    action("Run sleep", sleep, "plain"),
    action("Export", exportCaller, "plain"),
    action("Forget caller", forgetCaller, "danger"),
  );
}

function draw() {
  if ($("control").hidden) return fill($("control"));
  if (!state.caller) return fill($("control"), empty("No caller chosen", "Find one above."));
  const { matters, facts, promises, lessons, calls } = state.shown;
  const closed = [...matters, ...promises].filter(isOver);
  const hasSwitches = consent && state.loaded && !isPast(); // what a switch will erase is listed from their memory
  fill(
    $("control"),
    heading(),
    section(
      "Disputes",
      facts.filter((fact) => fact.status === "disputed"),
      ruled,
      "Nothing is in dispute.",
    ),
    section(
      "Open matters",
      matters.filter((matter) => !isOver(matter)),
      ruled,
      "No matter is open.",
    ),
    section(
      "Open promises",
      promises.filter((promise) => promise.status === "open"),
      ruled,
      "None is open.",
    ),
    closed.length > 0 && section("Closed", closed, ruled),
    section("Lessons", lessons, lesson, "None has been learned."),
    hasSwitches && [h("h3", "Consent"), h("ul.items.card", Object.entries(SWITCHES).map(toggle))],
    section("Calls", calls, call, "None is stored."),
  );
}

on("memory", draw);
on("view", draw);
on("caller", () => (consent = null));
for (const name of ["caller", "view", "consent"])
  on(
    name,
    reporting(() => readConsent()),
  );
