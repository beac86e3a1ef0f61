// Every erasure first lists what will go and what will be believed instead, and ends with a receipt.

import { post } from "./api.js";
import { ask, chip, h, tell } from "./dom.js";
import { counted, dayAndTime } from "./format.js";
import { goTo, refresh, state } from "./state.js";

const memoryItem = (memory) => h("li", h("div", memory.critical && chip("critical", "critical"), " ", memory.text));
const turnItem = (turn) => h("li", turn.text, h("span.hint", turn.left ? `becomes “${turn.left}”` : "goes whole"));

const listed = (title, items, item) =>
  items.length > 0 && h("section", { "aria-label": title }, h("h3", title), h("ul.items.card", items.map(item)));

function amounts({ calls, records, shortened, erased }) {
  const parts = [
    calls && counted(calls, "call"),
    erased.length && counted(erased.length, "memory", "memories"),
    records > shortened && counted(records - shortened, "whole turn or record", "whole turns or records"),
    shortened && `some words of ${counted(shortened, "turn")}`,
  ];
  return parts.filter(Boolean).join(", ") || "nothing that is remembered";
}

/** Resolves to what would go, or to false if it is called off. */
async function agreed(target, { title, text, action }) {
  const plan = await post("forget", { ...target, dry_run: true });
  const details = [
    listed("Will be erased", plan.erased, memoryItem),
    listed("Will be believed instead", plan.changed, memoryItem),
    listed("Will be kept", plan.kept, memoryItem),
    listed("Turns", plan.turns, turnItem),
  ];
  const warning = `${text} It erases ${amounts(plan)}, and can't be undone.`;
  return (await ask({ title, text: warning, details, action, tone: "danger" })) && plan;
}

async function showReceipt(receipt) {
  goTo(null);
  const details = [listed("Now believed", receipt.changed, memoryItem), listed("Kept", receipt.kept, memoryItem)];
  await Promise.all([tell({ title: "Receipt", text: `Erased ${amounts(receipt)}.`, details }), refresh()]);
}

async function forget(title, text, which) {
  const target = { caller: state.caller, ...which };
  if (await agreed(target, { title, text, action: "Forget" })) await showReceipt(await post("forget", target));
}

export const forgetCaller = () => forget(`Forget ${state.caller}?`, "Their key is destroyed.", {});

export const forgetCall = ({ call_id, started_at }) =>
  forget(`Forget the call of ${dayAndTime(started_at)}?`, `Its id is ${call_id}.`, { call_id });

export const forgetMemory = (memory) => forget("Forget this memory?", `You chose “${memory.text}”.`, { memory_id: memory.id });

/** It erases what forgetting the caller would. */
export async function turnMemoryOff() {
  const { caller } = state;
  const title = `Turn off memory, and erase all that is kept of ${caller}?`;
  const plan = await agreed({ caller }, { title, text: "Nothing more is kept while it is off.", action: "Turn off" });
  if (!plan) return;
  await post("consent", { caller, memory: false });
  await showReceipt(plan);
}
