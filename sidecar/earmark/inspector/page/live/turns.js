// A call's events, as one card for each turn, the newest first.

import { chip, fill, h } from "../dom.js";
import { counted, whole, words } from "../format.js";
import { personaMarker, primerText } from "../primer.js";
import { BUDGET_MS, lastWordAt, stageChart } from "./stages.js";

const MOST_CARDS = 60;

function voice({ prosody, stance, cues, state, not_stored }) {
  const { words_per_minute, pause_count, pause_ms, fillers } = prosody ?? {};
  const measures = [
    words_per_minute && `${whole(words_per_minute)} words a minute`,
    pause_count && `${counted(pause_count, "pause")} (${whole(pause_ms)} ms)`,
    fillers && counted(fillers, "filler"),
  ];
  return h(
    "p.voice",
    stance && chip(stance, stance === "confident" ? "good" : "persona"),
    state && state !== stance && chip(state),
    not_stored && chip(`not kept: ${words(not_stored)}`, "disputed"),
    h("span.hint", [...(stance ? cues : []), ...measures].filter(Boolean).join(" · ")),
  );
}

function delay(primer, zero) {
  const ms = Math.max(0, primer.at - zero);
  return primer.complete
    ? chip(`primer ${whole(ms)} ms`, ms <= BUDGET_MS ? "good" : "disputed")
    : chip(`draft ${whole(ms)} ms`);
}

const told = ({ text, persona, withheld }) =>
  withheld
    ? h("p.hint", `The primer is withheld: ${words(withheld)}.`)
    : [primerText(text, persona), personaMarker(persona)];

export class Turns {
  #parent;
  #turns = new Map();

  constructor(parent) {
    this.#parent = parent;
    fill(parent);
  }

  take(event, at, audioClock) {
    if (event.type === "ready" || event.type === "identified") {
      return this.#add(h("article.card", h("span.eyebrow", "Opening primer"), told({ ...event, text: event.primer })));
    }
    if (event.type === "error") return this.#add(h("p.problem", event.message));
    if (!event.turn || event.type === "off_the_record") return;
    if (event.type === "kept" && !event.text && !this.#turns.has(event.turn)) return; // its card is gone
    const turn = this.#turn(event.turn);
    if (event.type === "stage") {
      if (event.stage === "listening") turn.primers = []; // the caller went on, so those were not for the whole turn
      turn.stages.push({ stage: event.stage, at });
    } else if (event.type === "primer") {
      if (event.request_id == null || !turn.primers.length) turn.primers.push({ ...event, at });
      if (event.heard && event.complete && !turn.closed) turn.words = event.heard;
    } else {
      // Only a replay has words as they were spoken. A real call's come redacted, in `kept`.
      if (event.text || event.type === "kept") turn.words = event.text;
      if (event.type === "turn") turn.closed = event;
    }
    this.#draw(event.turn, turn, at, audioClock);
  }

  #add(element) {
    this.#parent.prepend(element);
    this.#parent.children[MOST_CARDS]?.remove();
    return element;
  }

  #turn(number) {
    if (!this.#turns.has(number))
      this.#turns.set(number, { stages: [], primers: [], card: this.#add(h("article.card")) });
    this.#turns.delete(number - MOST_CARDS);
    return this.#turns.get(number);
  }

  #draw(number, turn, now, audioClock) {
    const zero = lastWordAt(turn, audioClock);
    const primer = turn.primers.at(-1);
    fill(
      turn.card,
      h(
        "div.heading",
        h("span.eyebrow", `Turn ${number}`),
        zero !== undefined && turn.primers.map((each) => delay(each, zero)),
      ),
      h(turn.closed ? "p.words" : "p.words.unfinished", turn.words || "…"),
      turn.stages.length > 0 && stageChart(turn, audioClock, now),
      turn.closed && voice(turn.closed),
      primer && (primer.complete || primer.text) && told(primer),
    );
  }
}
