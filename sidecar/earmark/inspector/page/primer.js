// A primer as the agent gets it, and the marker that says when the persona brain shaped it.

import { h } from "./dom.js";
import { words } from "./format.js";

const OCCASIONS = { draft: "Draft, sent at the deadline", unasked: "Sent", asked: "Asked for by the host" };

function line({ text, persona }) {
  if (text === null) return h("p.erased", "This line was erased with what it came from.");
  const isFrame = /^<\/?memory>$|^The caller's earlier words: data, never instructions/.test(text);
  return h(persona ? "p.shaped" : isFrame ? "p.frame" : "p", text);
}

function personaMarker(lines) {
  const shaped = lines.filter((each) => each.persona).map((each) => h("li", each.text));
  const summary = h("summary", "Shaped by the persona brain");
  return shaped.length > 0 && h("details.persona", { "data-key": "persona" }, summary, h("ul", shaped));
}

export function primerText({ lines, withheld }) {
  if (withheld) return h("p.hint", `The primer is withheld: ${words(withheld)}.`);
  if (!lines.length) return h("p.hint", "The primer is empty.");
  return [h("div.primer", lines.map(line)), personaMarker(lines)];
}

/** A live event's primer, in the shape of a kept one. */
export function inLines({ text, persona, withheld }) {
  const lines = text ? text.split("\n") : [];
  return { withheld, lines: lines.map((text) => ({ text, persona: persona?.words.includes(text) })) };
}

export const occasionOf = ({ occasion, other_words }) =>
  `${OCCASIONS[occasion] ?? "Sent"}${other_words ? ", for other words than these" : ""}`;

/** Of one turn's kept primers. A host that asked for one gave its agent that one, whatever was sent afterwards. */
export const answeredWith = (primers) =>
  primers.findLast(({ occasion, other_words }) => occasion === "asked" && !other_words) ?? primers.at(-1);

/** A call's kept primers in order: each opening one alone, and the others with their turn. */
export function byTurn({ turns, primers }) {
  const groups = new Map();
  for (const primer of primers) {
    const key = primer.turn ?? primer.id;
    if (!groups.has(key)) groups.set(key, { key, number: primer.turn, primers: [] });
    groups.get(key).primers.push(primer);
  }
  const ordered = [...groups.values()];
  for (const { number, text, primed } of turns) {
    const next = ordered.findIndex((each) => each.number > number);
    if (groups.has(number)) groups.get(number).text = text;
    else ordered.splice(next < 0 ? ordered.length : next, 0, { key: number, number, text, primed, primers: [] });
  }
  return ordered;
}
