// A primer's candidates, in the words that they had then: their scores by channel, and why each was left out.

import { linkTo, quoted } from "./detail.js";
import { chip, h } from "./dom.js";
import { day, words } from "./format.js";
import { state } from "./state.js";

const OF_THE_BUDGET = ["words", "tokens"];
const MISSES = {
  similarity: (value, bar) => `Its similarity is ${value.toFixed(3)}, and the bar is ${bar.toFixed(3)}.`,
  score: (value, bar) =>
    `It is too far behind the best: its score is ${value.toFixed(2)}, and the bar is ${bar.toFixed(2)}.`,
  feedback: (value, bar) => `Feedback on it comes to ${value}, and it must be above ${bar}.`,
  shared_words: () => "It has no vector, so it must share a word with the query, and it shares none.",
  small_talk: () => "It is small talk, which is told only to a caller who asks what was said.",
  nothing_asked: () => "The query has no word with content, and it takes at least one.",
  advice_limit: (place, most) => `It came in place ${place}, and a request for advice gets ${most}.`,
  this_call_limit: (place, most) => `It came in place ${place} of this call's turns, and a primer holds ${most}.`,
  limit: (place, most) => `It came in place ${place}, and a primer takes the first ${most}.`,
  already_told: () => "Another line says the same.",
  overtaken: () => "It asks for a day or a time, and another was then booked.",
  words: (count, most) => `With it the primer would have ${count} words, and the most is ${most}.`,
  tokens: (count, most) => `With it the primer would have ${count} tokens, and the most is ${most}.`,
};

function fate({ miss }) {
  if (!miss) return chip("in the primer", "good");
  return OF_THE_BUDGET.includes(miss.test) ? chip("cut by the budget", "disputed") : chip("left out");
}

/** Channels have their own units, so each bar is drawn against the best candidate on that channel. */
function scores(candidate, all) {
  return Object.entries(candidate.why).map(([channel, value]) => {
    const max = Math.max(...all.map((other) => other.why[channel] ?? 0)) || 1;
    return [h("dt", words(channel)), h("dd", h("meter", { value, max, "aria-hidden": "true" }), value.toFixed(2))];
  });
}

function row(candidate, all, at) {
  const { id, kind, text, said_at, score, why, miss } = candidate;
  const memory = text !== null && state.shown.byId.get(id);
  const behind = memory && kind !== "episode" ? state.shown.turnsBehind(memory) : [];
  const turns = behind.filter((turn) => !at || new Date(turn.said_at) <= new Date(at)).slice(0, 2);
  const rank = Object.keys(why).length > 0 && ` · score ${score.toFixed(2)}`;
  return h(
    miss ? "li.untold" : "li",
    h("div", memory ? linkTo({ id, text }) : (text ?? h("em", "Erased since"))),
    h("div.spread", fate(candidate), h("span.hint", `${kind}, ${day(said_at)}`, rank)),
    miss && h("p.hint.miss", MISSES[miss.test](miss.value, miss.bar)),
    h("dl.scores", scores(candidate, all)),
    turns.map(quoted),
  );
}

/** `at` is when the primer was sent, so that nothing said since is shown as its source. */
export const candidateList = (candidates, at) => h("ul.items", candidates.map((each) => row(each, candidates, at)));
