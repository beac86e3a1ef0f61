// What needs an operator, and the switches and buttons for one caller.

import { exportCaller, rulingsOn, sleep } from "./actions.js";
import { post } from "./api.js";
import { linkTo } from "./detail.js";
import { $, ask, button, chip, empty, fill, h, reporting, toast } from "./dom.js";
import { forgetCall, forgetCaller, turnMemoryOff } from "./erasing.js";
import { counted, dayAndTime } from "./format.js";
import { isOver, statusChips } from "./memory.js";
import { on, refresh, state } from "./state.js";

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

async function flip(name, event) {
  event.preventDefault(); // the switch shows what the sidecar says, and not what was clicked
  const turningOn = !consent[name];
  if (name === "memory" && !turningOn) return turnMemoryOff().then(() => readConsent());
  const text = `All that it covers (${SWITCHES[name].toLowerCase()}) is deleted for this caller, and this can't be undone.`;
  const turningOff = { title: `Turn off ${name}?`, text: `${text} Their words stay.`, action: "Turn off", tone: "danger" };
  if (!turningOn && !(await ask(turningOff))) return;
  await readConsent({ [name]: turningOn });
  toast(turningOn ? `Turned on ${name}.` : `Turned off ${name}, and deleted what it covered.`);
  await refresh();
}

function toggle([name, covers]) {
  const forAll = consent.off_for_everyone.includes(name);
  const attributes = { type: "checkbox", role: "switch", "data-key": name, onclick: (event) => flip(name, event) };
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
  return h("li", about, h("div.row", rulingsOn(memory)));
}

function lesson(memory) {
  const share = h("meter", { value: memory.helped, max: memory.applied || 1, "aria-hidden": "true" });
  const use = h("p.hint", share, `applied ${memory.applied}, helped ${memory.helped}`);
  return h("li", h("div", linkTo(memory), statusChips(memory), use));
}

function call(stored) {
  const hint = h("span.hint", `${counted(stored.turns.length, "turn")}, ${stored.call_id}`);
  const about = h("span", dayAndTime(stored.started_at), hint);
  const forget = state.overview.admin && button("Forget call", () => forgetCall(stored), "small.quiet");
  const lines = stored.summary.map((line) => h("p.hint", `${PARTS[line.part]}: ${line.text}`));
  const summary = lines.length > 0 && h("details", { "data-key": stored.call_id }, h("summary", "Summary"), lines);
  return h("li", h("div.spread", about, forget), summary);
}

function draw() {
  if ($("control").hidden) return fill($("control"));
  if (!state.caller) return fill($("control"), empty("No caller chosen", "Find one above."));
  const { matters, facts, promises, lessons, calls } = state.now;
  const buttons = [
    button("Run sleep", sleep, "plain"),
    button("Export", exportCaller, "plain"),
    button("Forget caller", forgetCaller, "danger"),
  ];
  fill(
    $("control"),
    state.overview.admin ? h("div.row", buttons) : h("p.hint", "Sign in with an admin key to change anything."),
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
    section("Lessons", lessons, lesson, "None has been learned."),
    consent && [h("h3", "Consent"), h("ul.items.card", Object.entries(SWITCHES).map(toggle))],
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
