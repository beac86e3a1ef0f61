// Everything that changes a caller's memory. What can't be undone asks first.

import { post, request } from "./api.js";
import { ask, button, h, toast } from "./dom.js";
import { forgetMemory } from "./erasing.js";
import { counted } from "./format.js";
import { isOver } from "./memory.js";
import { refresh, state } from "./state.js";

async function amend(memory, action, value) {
  await request("inspector/amend", { caller: state.caller, memory_id: memory.id, action, value });
  await refresh();
}

async function closeMatter(matter, status) {
  await post("matters/amend", { caller: state.caller, matter_id: matter.id, status });
  await refresh();
}

async function correct(fact) {
  const text = `“${fact.text}” becomes history, and your value takes its place.`;
  const value = await ask({ title: "Correct this fact", text, action: "Correct", value: fact.value });
  if (!value || value === fact.value) return;
  await amend(fact, "correct", value);
  toast(`Corrected “${fact.value}” to “${value}”.`);
}

async function strike(fact) {
  const text = `“${fact.text}” becomes history, and primers stop giving it as true.`;
  if (await ask({ title: "Strike this fact out?", text, action: "Strike out" })) await amend(fact, "strike");
}

async function confirmFact(fact) {
  const text = `“${fact.text}” stands, and whatever disputes it becomes history.`;
  if (await ask({ title: "Settle this dispute?", text, action: "Settle" })) await amend(fact, "confirm");
}

export async function sleep() {
  const report = await post("sleep", { caller: state.caller });
  const changes = ["summarised", "retired", "deleted"].filter((name) => report[name]);
  const told = changes.map((name) => `${counted(report[name], "turn")} ${name}`);
  if (report.clusters) told.push(`${counted(report.clusters, "cluster")} changed`);
  toast(`Slept: ${told.join(", ") || "nothing needed changing"}.`);
  await refresh();
}

export async function exportCaller() {
  const reply = await request("admin/export", { caller: state.caller });
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: "earmark-export.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast("Exported as earmark-export.json.");
}

/** The buttons that change one memory. */
export function rulingsOn(memory) {
  if (!state.overview.admin || isOver(memory)) return [];
  if (memory.kind === "promise") return [button("Close promise", () => amend(memory, "close"))];
  if (memory.history)
    return ["resolved", "cancelled"].map((status) => button(`Mark ${status}`, () => closeMatter(memory, status)));
  if (!memory.relation) return [];
  return [
    memory.status === "disputed" && button("This is right", () => confirmFact(memory)),
    button("Correct", () => correct(memory)),
    button("Strike out", () => strike(memory)),
  ];
}

export const forgetButton = (memory) =>
  state.overview.admin && button("Forget", () => forgetMemory(memory), "small.danger");
