// A caller's memory as nodes and edges. The caller has branches, a branch has leaves, and episodes form a ring.

import { isOver } from "../memory.js";

export const ROOT = "root";
export const FADED = 0.15; // below this salience, a memory has no label in a crowd
const BRANCHES = {
  matters: "promise", // drawn alike
  promises: "promise",
  lessons: "lesson",
  traits: "trait",
  feelings: "feeling",
  summaries: "summary",
};

function nodeFor(memory, type, more) {
  const { id, text: label, salience = 1 } = memory;
  const over = isOver(memory);
  return { id, type, label, salience, over, critical: memory.critical && !over, isMemory: true, ...more };
}

/** What took each revised fact's place: one of the same relation that began, or was confirmed, as it ended. */
function successions(facts) {
  const slot = (fact, moment) => JSON.stringify([fact.subject, fact.relation, moment]);
  const moments = (fact) => [fact.valid_from, !fact.valid_to && (fact.confirmed_at ?? fact.said_at)];
  const begun = new Map(facts.flatMap((fact) => moments(fact).map((at) => [slot(fact, at), fact])));
  const ended = facts.filter((fact) => fact.valid_from && fact.valid_to);
  const pairs = ended.map((old) => [old, begun.get(slot(old, old.valid_to))]);
  return pairs
    .filter(([old, next]) => next && next !== old)
    .map(([old, next]) => ({ type: "succession", from: old.id, to: next.id }));
}

export function graphOf(memory, caller) {
  const nodes = new Map();
  const edges = [];
  const add = (node) => {
    nodes.set(node.id, node);
    if (node.parent)
      edges.push({ type: node.type === "episode" ? "member" : "branch", from: node.parent, to: node.id });
  };
  const branch = (label) => {
    const id = `branch:${label}`;
    if (!nodes.has(id)) add({ id, type: "branch", label, salience: 1, parent: ROOT });
    return id;
  };

  if (memory.all.length) add({ id: ROOT, type: "caller", label: caller, salience: 1 });
  for (const fact of memory.facts) {
    const parent = branch(fact.subject === "caller" ? fact.group : fact.subject);
    add(nodeFor(fact, fact.status === "disputed" ? "disputed" : "fact", { parent, order: fact.relation }));
    for (const to of fact.disputed_with) if (fact.id < to) edges.push({ type: "dispute", from: fact.id, to });
  }
  for (const [list, type] of Object.entries(BRANCHES)) {
    for (const each of memory[list]) add(nodeFor(each, type, { parent: branch(list), order: "", members: 0 }));
  }
  for (const episode of memory.episodes) {
    const parent = nodes.has(episode.summary_id) ? episode.summary_id : undefined;
    if (parent) nodes.get(parent).members += 1;
    const marked = Boolean(episode.stance) && episode.stance !== "confident";
    add(nodeFor(episode, "episode", { parent, marked, call: episode.sources[0].call_id, saidAt: episode.said_at }));
  }
  for (const each of memory.all.filter(({ kind }) => kind !== "episode" && kind !== "summary")) {
    for (const turn of memory.turnsBehind(each)) edges.push({ type: "source", from: turn.id, to: each.id });
  }
  edges.push(...successions(memory.facts));
  return {
    nodes,
    edges: edges.filter((edge) => nodes.has(edge.from) && nodes.has(edge.to)),
    clusters: memory.clusters.map((cluster) => cluster.fact_ids.filter((id) => nodes.has(id))),
  };
}
