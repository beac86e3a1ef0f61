// The address names the caller and the view. It is all in the fragment, which a browser sends to no server.

import { key, post } from "./api.js";
import { $, h, reporting, tell, toast } from "./dom.js";
import { on, state } from "./state.js";
import { chosenTabs } from "./tabs.js";

const NEXT_FIELD = /&(?=(?:key|caller|view|panel|at)=)/; // any other "&" is part of a name

function decoded(written) {
  try {
    return decodeURIComponent(written);
  } catch {
    return written.replaceAll("%20", " "); // a lone "%" is part of a name too
  }
}

function fields() {
  const pairs = location.hash.slice(1).split(NEXT_FIELD);
  return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
}

function write(wanted) {
  const pairs = Object.entries(wanted).filter(([, value]) => value);
  const fragment = pairs.map((pair) => pair.join("=")).join("&");
  history.replaceState(null, "", location.pathname + (fragment && `#${fragment}`));
}

/** A link may bring a key, which must not stay in the address. */
export function takeKey() {
  const { key: given, ...others } = fields();
  if (given) key.set(decoded(given));
  write(others);
}

/** A "+" is itself, as in a phone number, unless only a space in its place names someone. */
async function callerIn(written) {
  const readings = [...new Set([written, written.replaceAll("+", " ")].map(decoded))].filter((name) => name.trim());
  for (const caller of readings.length > 1 ? readings : [])
    if ((await post("inspector/overview", { caller })).known) return caller;
  return readings[0] ?? null;
}

export async function readAddress() {
  const { caller = "", view, panel, at } = fields();
  const moment = new Date(decoded(at ?? ""));
  return { caller: await callerIn(caller), tabs: [view, panel], at: moment.toJSON() };
}

function keep() {
  if ($("app").hidden) return;
  const [view, panel] = chosenTabs();
  write({ caller: encodeURIComponent(state.caller ?? ""), view, panel, at: state.at });
}

$("copy-link").onclick = reporting(async () => {
  // A browser gives its clipboard only to localhost and to HTTPS.
  if (!navigator.clipboard) return tell({ title: "Copy this link", details: [h("code", location.href)] });
  await navigator.clipboard.writeText(location.href);
  toast("The link is copied. It holds no key.");
});

addEventListener("hashchange", () => location.reload());
for (const name of ["memory", "view"]) on(name, keep);
