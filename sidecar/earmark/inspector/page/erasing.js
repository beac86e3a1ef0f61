// Every erasure first lists what will go and what will be believed instead, and ends with a receipt.

import { post } from "./api.js";
import { ask, chip, h, tell, toast } from "./dom.js";
import { counted, dayAndTime } from "./format.js";
import { refresh, state } from "./state.js";

const memoryItem = (memory) => h("li", h("div", memory.critical && chip("critical", "critical"), " ", memory.text));
const turnItem = (turn) => h("li", turn.text, h("span.hint", turn.left ? `becomes “${turn.left}”` : "goes whole"));

export const listed = (title, items, item = memoryItem) =>
  items.length > 0 && h("section", { "aria-label": title }, h("h3", title), h("ul.items.card", items.map(item)));

// Which turns hold each signal, and what is drawn from it.
const SIGNALS = {
  prosody: [(turn) => turn.prosody, "measures of the voice", "the stances, notes and traits drawn from them"],
  screen: [(turn) => turn.screen, "screen context", "their stances"],
  engrams: [(turn) => state.now.byId.get(turn.id)?.views?.includes("engram"), "engrams", "their notes"],
};

function amounts({ calls, records, shortened = 0, erased }) {
  const parts = [
    calls && counted(calls, "call"),
    erased.length && counted(erased.length, "memory", "memories"),
    records > shortened && counted(records - shortened, "whole turn or record", "whole turns or records"),
    shortened && `some words of ${counted(shortened, "turn")}`,
  ];
  return parts.filter(Boolean).join(", ") || "nothing that is remembered";
}

function askAbout(plan, { title, text, action }) {
  const details = [
    listed("Will be erased", plan.erased),
    listed("Will be believed instead", plan.changed),
    listed("Will be kept", plan.kept ?? []),
    listed("Turns", plan.turns ?? [], turnItem),
  ];
  const warning = `${text} It erases ${amounts(plan)}, with their lines in past primers, and can't be undone.`;
  return ask({ title, text: warning, details, action, tone: "danger" });
}

/** Resolves to what would go, or to false if it is called off. If that changes while it asks, it asks again. */
async function agreed(target, question) {
  const planned = () => post("forget", { ...target, dry_run: true });
  const gist = ({ calls, erased, changed }) => JSON.stringify([calls, erased, changed]);
  let [plan, text] = [await planned(), question.text];
  while (await askAbout(plan, { ...question, text })) {
    const now = await planned();
    if (gist(now) === gist(plan)) return now;
    [plan, text] = [now, `Their memory changed meanwhile, so nothing is erased yet. ${question.text}`];
  }
  return false;
}

async function showReceipt(receipt) {
  refresh();
  const details = [listed("Now believed", receipt.changed), listed("Kept", receipt.kept)];
  await tell({ title: "Receipt", text: `Erased ${amounts(receipt)}.`, details });
}

async function forget(title, text, which) {
  const target = { caller: state.caller, ...which };
  if (await agreed(target, { title, text, action: "Forget" })) await showReceipt(await post("forget", target));
}

export const forgetCaller = () => forget(`Forget ${state.caller}?`, "Their key is destroyed.", {});

export const forgetCall = ({ call_id, started_at }) =>
  forget(`Forget the call of ${dayAndTime(started_at)}?`, `Its id is ${call_id}.`, { call_id });

export const forgetMemory = (memory) =>
  forget("Forget this memory?", `You chose “${memory.text}”.`, { memory_id: memory.id });

/** It erases what forgetting the caller would. */
export async function turnMemoryOff() {
  const { caller } = state;
  const title = `Turn off memory, and erase all that is kept of ${caller}?`;
  const plan = await agreed({ caller }, { title, text: "Nothing more is kept while it is off.", action: "Turn off" });
  if (!plan) return;
  await post("consent", { caller, memory: false });
  await showReceipt(plan);
}

export async function turnSignalOff(name) {
  const { caller, now } = state;
  const [holds, signal, drawn] = SIGNALS[name];
  const turns = [...now.turns.values()].filter(holds);
  const amount = counted(turns.length, "turn");
  const going = `the ${signal} of ${amount}, ${drawn}, and the persona brain's lines in past primers`;
  const text = `It erases ${going}, and can't be undone. Their words and facts stay.`;
  const details = [listed(`Turns that lose their ${signal}`, turns, (turn) => h("li", turn.text))];
  if (!(await ask({ title: `Turn off ${name}?`, text, details, action: "Turn off", tone: "danger" }))) return;
  await post("consent", { caller, [name]: false });
  toast(`Turned off ${name}. Erased ${going}.`);
}

/** Sleep applies the tenant's retention, if it has one. */
export async function agreedToExpiry(caller) {
  const plan = await post("inspector/expiring", { caller });
  const question = { title: "Run sleep?", text: "Some of their turns are past retention.", action: "Run sleep" };
  return !plan.records || askAbout(plan, question);
}
