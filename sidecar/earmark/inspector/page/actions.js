// Everything that changes a caller's memory without erasing it. Each says what it will do, and what it did.

import { post, request } from "./api.js";
import { ask, button, h, toast } from "./dom.js";
import { agreedToExpiry, forgetMemory, listed } from "./erasing.js";
import { counted } from "./format.js";
import { guarded } from "./guard.js";
import { isOver } from "./memory.js";
import { mayChange, refresh, state } from "./state.js";

/** A button that changes memory. There is none for an agent key, nor in the past. */
export const action = (label, work, tone) => mayChange() && button(label, guarded(() => mayChange() && work()), tone);

const amend = (memory, ruling) => post("inspector/amend", { caller: state.caller, memory_id: memory.id, ...ruling });

function done(message, changed = []) {
  toast([message, ...changed.map(({ text }) => `Now: ${text}.`)].join(" "));
  refresh();
}

async function correct(fact) {
  const text = `“${fact.text}” is struck out, with any other wording of it, and your value takes its place.`;
  const value = await ask({ title: "Correct this fact", text, action: "Correct", value: fact.value });
  if (!value) return;
  if (value === fact.value) return toast("That is the value that it has, so nothing was changed.");
  const { changed } = await amend(fact, { action: "correct", value });
  done(`Corrected “${fact.value}” to “${value}”.`, changed.filter(({ id }) => id !== fact.id));
}

async function rule(fact, ruling, question, outcome) {
  const { changed } = await amend(fact, { action: ruling, dry_run: true });
  if (!(await ask({ ...question, details: [listed("Will be believed instead", changed)] }))) return;
  await amend(fact, { action: ruling });
  done(outcome);
}

function strike(fact) {
  const text = `“${fact.text}” becomes history, and primers stop giving it as true.`;
  const question = { title: "Strike this fact out?", text, action: "Strike out" };
  return rule(fact, "strike", question, `Struck out “${fact.text}”.`);
}

function confirmFact(fact) {
  const text = `“${fact.text}” stands, and whatever disputes it becomes history.`;
  return rule(fact, "confirm", { title: "Settle this dispute?", text, action: "Settle" }, "The dispute is settled.");
}

function promiseButton(promise) {
  const [label, ruling, outcome] = isOver(promise) ? ["Reopen", "reopen", "Reopened"] : ["Close", "close", "Closed"];
  return action(`${label} promise`, async () => {
    await amend(promise, { action: ruling });
    done(`${outcome}: ${promise.text}.`);
  });
}

function matterButtons(matter) {
  const mark = (label, status) =>
    action(label, async () => {
      await post("matters/amend", { caller: state.caller, matter_id: matter.id, status });
      done(`Marked as ${status}: ${matter.text}.`);
    });
  if (!isOver(matter)) return ["resolved", "cancelled"].map((status) => mark(`Mark ${status}`, status));
  return [matter.status !== "past" && mark("Reopen", matter.kind === "appointment" && matter.when ? "booked" : "open")];
}

export async function sleep() {
  const { caller } = state;
  if (!(await agreedToExpiry(caller))) return;
  const report = await post("sleep", { caller });
  const changes = ["summarised", "retired", "deleted"].filter((name) => report[name]);
  const told = changes.map((name) => `${counted(report[name], "turn")} ${name}`);
  if (report.clusters) told.push(`${counted(report.clusters, "cluster")} changed`);
  done(`Slept: ${told.join(", ") || "nothing needed changing"}.`);
}

export async function exportCaller() {
  const { caller } = state;
  const reply = await request("admin/export", { caller });
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: "earmark-export.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast(`Exported all that is kept of ${caller}, as earmark-export.json.`);
}

/** The buttons that change one memory. */
export function rulingsOn(memory) {
  if (memory.kind === "promise") return [promiseButton(memory)];
  if (memory.history) return matterButtons(memory);
  if (!memory.relation || isOver(memory)) return [];
  return [
    memory.status === "disputed" && action("This is right", () => confirmFact(memory)),
    action("Correct", () => correct(memory)),
    action("Strike out", () => strike(memory)),
  ];
}

export const forgetButton = (memory) => action("Forget", () => forgetMemory(memory), "small.danger");
