// What the page is looking at, kept in step with the engine's events.

import { connect, latest, post } from "./api.js";
import { reporting } from "./dom.js";
import { Memory } from "./memory.js";

const RECONNECT_MS = 2000;
const OF_CALLS = ["call_started", "identified", "call_ended"];
const changes = new EventTarget();

export const state = {
  overview: null,
  caller: null,
  at: null, // the scrubber's moment, or null for now
  loaded: false,
  now: new Memory(),
  shown: new Memory(), // as it was `at`
};

/** While the scrubber is in the past, or on its way back, what is shown must not be acted on. */
export const isPast = () => Boolean(state.at) || state.shown !== state.now;
export const mayChange = () => state.overview.admin && !isPast();

/** The names are overview, connection, caller, memory, chosen, view, and the kinds of the engine's events. */
export const emit = (name, detail) => changes.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => changes.addEventListener(name, ({ detail }) => listener(detail));

let outdated = true;

const load = latest(async () => {
  const { caller, at } = state;
  if (!caller) return;
  const inspect = async (at) => new Memory(await post("inspect", { caller, at }));
  const reread = outdated;
  outdated = false;
  try {
    const now = reread ? await inspect(null) : state.now;
    const shown = at ? await inspect(at) : now;
    if (caller !== state.caller) return;
    Object.assign(state, { now, shown, loaded: true });
    emit("memory");
  } catch (error) {
    outdated = true;
    throw error;
  }
}, 60);

export const refresh = reporting(() => {
  outdated = true;
  return load();
});

export const goTo = reporting((at) => {
  state.at = at;
  return load();
});

export async function readOverview() {
  state.overview = await post("inspector/overview", { caller: state.caller });
  emit("overview");
}

const refreshOverview = reporting(latest(readOverview, 300));

export function openCaller(caller, at = null) {
  const nothing = new Memory();
  Object.assign(state, { caller, at, loaded: false, now: nothing, shown: nothing });
  emit("caller");
  emit("memory");
  watch();
  refresh();
}

let watching, retry;

function watch() {
  watching?.leave();
  clearTimeout(retry);
  watching = connect("inspector/events", { caller: state.caller }, happened, () => {
    emit("connection", false);
    post("inspector/overview").catch(() => {}); // a socket can't say that its key was refused, and a request can
    retry = setTimeout(watch, RECONNECT_MS);
  });
}

function happened(event) {
  if (event.kind === "watching") emit("connection", true);
  if (["watching", "forgot", ...OF_CALLS].includes(event.kind)) refreshOverview();
  if (!["recalled", "primed", "call_started", "call_ended"].includes(event.kind)) refresh();
  emit(event.kind, event);
}
