// What each primer of a past call said, as it was sent, and what a query would be told.

import { latest, post } from "./api.js";
import { candidateList } from "./candidates.js";
import { $, empty, fill, h, reporting } from "./dom.js";
import { counted, day, dayAndTime } from "./format.js";
import { answeredWith, byTurn, occasionOf, primerText } from "./primer.js";
import { on, state } from "./state.js";

let chosenCall = null;
let query = null;

/** What the sidecar answers, or nothing if the page has since turned to another caller, day or tab. */
async function fetched(route, more) {
  const { caller, at } = state;
  const isWanted = () => caller && !$("why").hidden && caller === state.caller && at === state.at;
  const reply = isWanted() && (await post(`inspector/${route}`, { caller, at, ...more }));
  return isWanted() && reply;
}

function sent(primer) {
  const told = h("div.told", h("span.eyebrow", occasionOf(primer)), primerText(primer));
  return h("div", { "data-key": primer.id }, told, candidateList(primer.candidates, primer.at));
}

function explained({ key, number, text, primers }) {
  const title = number ? (text ?? "Words that the host never sent as a turn") : "Opening primer";
  const candidates = answeredWith(primers)?.candidates;
  const count = candidates && `${candidates.filter((each) => !each.miss).length} of ${candidates.length} told`;
  return h(
    number ? "details.card.explained" : "details.card.opening",
    { "data-key": key },
    h("summary", h("span", title), h("span.hint", count)),
    primers.length ? primers.map(sent) : h("p.told.hint", "No copy of this turn's primer was kept."),
  );
}

function callChooser(calls, chosenId) {
  const option = ({ call_id, started_at, shadow }) => {
    const name = [dayAndTime(started_at), shadow && "shadow", call_id].filter(Boolean).join(" · ");
    return h("option", { value: call_id, selected: call_id === chosenId }, name);
  };
  const onchange = (event) => {
    chosenCall = event.target.value;
    return drawPast();
  };
  return h("select", { "aria-label": "Call", "data-key": "call", onchange }, calls.map(option));
}

const drawPast = latest(async () => {
  const history = await fetched("history", { call_id: chosenCall });
  if (!history) return fill($("primers"));
  const { calls, chosen } = history;
  if (!chosen)
    return fill($("primers"), empty("No primers yet", "Each primer of a live call is kept, and shown here."));
  const groups = byTurn(chosen).filter((group) => group.primed || group.primers.length);
  const { shadow } = calls.find((call) => call.call_id === chosen.call_id);
  fill(
    $("primers"),
    h("h3", "Primers as they were sent"),
    callChooser(calls, chosen.call_id),
    shadow && h("p.banner", "Shadow mode: the agent was shown none of these."),
    h("div.stack", { "data-key": chosen.call_id }, groups.map(explained)),
  );
}, 60);

const drawTried = latest(async () => {
  const tried = query && (await fetched("try", { query }));
  if (!tried) return fill($("tried"));
  const { primer, tokens } = tried;
  fill(
    $("tried"),
    h("h3", `The primer ${state.at ? `on ${day(state.at)}` : "now"}`, h("span.hint", counted(tokens, "token"))),
    primerText(primer),
    primer.candidates.length > 0 && [h("h3", "Candidates"), h("div.card", candidateList(primer.candidates))],
  );
}, 60);

const draw = reporting(() => {
  $("try").hidden = !state.caller;
  return Promise.all([drawPast(), drawTried()]);
});

$("try").onsubmit = reporting((event) => {
  event.preventDefault();
  query = $("query").value;
  return drawTried();
});

// Once someone reads a call, a newer one must not take its place.
$("primers").addEventListener("focusin", () => (chosenCall ??= $("primers").querySelector("select")?.value));
on("caller", () => {
  chosenCall = query = null;
  fill($("tried"));
  fill($("primers"));
});
on("memory", draw);
on("view", draw);
on("primed", reporting(drawPast));
