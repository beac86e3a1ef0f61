// The live panel: talking, following a call in progress, or replaying a recorded one. One at a time.
// A call that it follows is always the chosen caller's, or with nobody chosen, an unverified one.

import { latest, post } from "../api.js";
import { $, button, chip, empty, fill, h, reporting } from "../dom.js";
import { on, openCaller, state } from "../state.js";
import { following, microphone, replaying } from "./sources.js";
import { Turns } from "./turns.js";

const MOST_LISTED = 5;
const followed = new Set(); // of connections, so that one that is over is not joined again, and a reopened call is
let current = null; // { kind, source, call }
let shown = null; // { turns, callId }, which outlast the call
let talkedIn = null; // the id of this page's own call

async function begin(kind, caption, open, call) {
  leave();
  const mine = (current = { kind, call });
  const turns = new Turns($("turns"));
  shown = { turns, callId: call?.call_id };
  fill($("source"), caption);
  $("source").className = `banner ${kind}`;
  draw();
  function tell(event, at) {
    if (call && isOpening(event)) opened(event);
    else if (turns.takesWordsBack(event)) redrawFromLedger();
    else turns.take(event, at, mine.source.audioClock);
  }
  try {
    mine.source = await open({
      tell,
      level: (decibels) => ($("level").value = decibels),
      ended: () => current === mine && finish(),
    });
  } catch (error) {
    if (current === mine) reset();
    throw error;
  }
  if (current !== mine) return mine.source.leave();
  shown.callId = mine.source.callId;
  draw();
}

const isOpening = ({ type }) => type === "ready" || type === "identified";

/** A follower's opening primer is made afresh when it joins, so the agent's own is read from the ledger. */
function opened({ caller = state.caller }) {
  if (caller === state.caller) catchUp();
  else if (state.caller) reset();
  else openCaller(caller);
}

const catchUp = reporting(
  latest(async () => {
    const asked = shown;
    if (!asked?.callId || !(state.caller || current)) return;
    asked.turns.fillIn(await post("inspector/so-far", { call_id: asked.callId, caller: state.caller }));
  }, 300),
);

/** Cards hold words that may just have been erased. */
function redrawFromLedger() {
  if (!current) return reset();
  shown.turns.clear();
  catchUp();
}

function leave() {
  current?.source?.leave();
  current = null;
}

function finish() {
  if (current.kind !== "replay")
    Object.assign($("source"), { textContent: "The call has ended.", className: "banner" });
  leave();
  draw();
}

function clear() {
  leave();
  shown = null;
  fill($("source"));
  fill($("turns"), empty("No call in progress", "This caller's next call appears here as it happens."));
}

function reset() {
  clear();
  draw();
}

const followKey = ({ connection_id, caller }) => JSON.stringify([connection_id, caller]);

function follow(call) {
  const { call_id, caller, shadow } = call;
  if (caller !== state.caller) openCaller(caller);
  followed.add(followKey(call));
  const caption = [
    h("strong", "Live. "),
    `Following ${caller ?? "an unverified caller"}`,
    shadow ? ", in shadow mode." : ".",
  ];
  return begin("following", caption, (listeners) => following(call_id, listeners), call);
}

function draw() {
  const { calls, speech } = state.overview;
  const moved = current?.call && calls.find((call) => call.call_id === shown.callId && call.caller !== state.caller);
  if (moved && !state.caller) return follow(moved);
  if (moved) clear();
  const isOwn = (call) => state.caller && call.caller === state.caller;
  const own = calls.find((call) => isOwn(call) && !followed.has(followKey(call)) && call.call_id !== talkedIn);
  if (own && !current) return follow(own);
  const busy = current && current.kind !== "following";
  $("talk").hidden = $("replay").hidden = busy;
  $("talk").disabled = !state.caller || !speech;
  $("talk").title = speech ? (state.caller ? "" : "Find a caller first.") : "speech.enabled is false on this sidecar.";
  $("hang-up").hidden = !busy;
  $("hang-up").textContent = current?.kind === "replay" ? "Stop the replay" : "Hang up";
  $("level").hidden = current?.kind !== "talking";
  const others = busy ? [] : calls.filter((call) => call.call_id !== current?.call.call_id);
  const item = (call) =>
    h(
      "li.spread",
      { "data-key": call.call_id },
      h("span", chip("live", "critical"), call.caller ?? "Unverified caller"),
      button("Follow", () => follow(call)),
    );
  const more =
    others.length > MOST_LISTED &&
    h("li.hint", `and ${others.length - MOST_LISTED} more. Find a caller to follow theirs.`);
  fill($("in-progress"), others.slice(0, MOST_LISTED).map(item), more);
}

$("talk").onclick = reporting(() => {
  const caption = [h("strong", "Live. "), `What you say is remembered as ${state.caller}'s.`];
  talkedIn = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return begin("talking", caption, (listeners) => microphone(state.caller, talkedIn, listeners));
});

$("replay").onclick = reporting(() => {
  const caption = [
    h("strong", "Replay. "),
    "A real run, recorded earlier, with an invented caller and a synthetic voice.",
  ];
  return begin("replay", caption, replaying);
});

$("hang-up").onclick = () => (current.source?.hangUp ?? finish)();
on("overview", draw);
on("connection", (up) => up || followed.clear());
on("caller", () => {
  followed.clear();
  reset();
});
on("primed", () => current?.kind !== "talking" && catchUp());
for (const name of ["forgot", "consent"]) on(name, redrawFromLedger);
