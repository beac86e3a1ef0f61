// A call's events, as one card for each turn, the newest first.

import { chip, fill, h } from "../dom.js";
import { counted, whole, words } from "../format.js";
import { answeredWith, byTurn, inLines, primerText } from "../primer.js";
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

function keptCard({ key, number, text, primers }) {
  return h(
    "article.card",
    { "data-key": key },
    h("span.eyebrow", number ? `Turn ${number}` : "Opening primer"),
    text && h("p.words", text),
    primers.length > 0 && primerText(answeredWith(primers)),
  );
}

/** The host's recogniser reports no stages. Its partials show the speech, and a primer says when its search began. */
function takeHosted(turn, event, at) {
  if (event.type === "partial") {
    turn.primers = [];
    turn.stages = [{ stage: "listening", at: turn.stages.find(({ stage }) => stage === "listening")?.at ?? at }];
  } else if (event.request_id != null || turn.primers[0]?.request_id == null) {
    // The one that the host asked for is the one that its agent got.
    turn.primers = [{ ...event, at }];
    const speech = turn.stages.filter(({ stage }) => stage === "listening");
    turn.stages = [...speech, { stage: "search", at: at - (event.took_ms ?? 0) }];
  }
}

export class Turns {
  #heard = h("div.stack");
  #earlier = h("div.stack");
  #turns = new Map();
  #recognised = false; // by the sidecar, which then reports the stages

  constructor(parent) {
    fill(parent, this.#heard, this.#earlier);
  }

  clear() {
    this.#turns.clear();
    fill(this.#heard);
    fill(this.#earlier);
  }

  /** From the ledger: the opening primers, and the turns that came before this page was listening. */
  fillIn(told) {
    const missed = byTurn(told).filter(({ number }) => !this.#turns.has(number));
    fill(this.#earlier, missed.slice(-MOST_CARDS).reverse().map(keptCard));
  }

  /** A caller's wish, or a secret that only a later turn gave away. Any card's primer may quote those words. */
  takesWordsBack({ type, turn: number, text }) {
    const turn = this.#turns.get(number);
    return type === "off_the_record" || (type === "kept" && Boolean(turn?.closed) && turn.words !== text);
  }

  take(event, at, audioClock) {
    if (event.type === "ready" || event.type === "identified") {
      const primer = primerText(inLines({ ...event, text: event.primer }));
      return this.#add(h("article.card", h("span.eyebrow", "Opening primer"), primer));
    }
    if (event.type === "error") return this.#add(h("p.problem", event.message));
    if (!event.turn) return;
    this.#earlier.querySelector(`[data-key="${event.turn}"]`)?.remove();
    if (event.type === "kept" && !event.text && !this.#turns.has(event.turn)) return; // its card is gone
    const turn = this.#turn(event.turn);
    this.#recognised ||= event.type === "stage";
    if (!this.#recognised && ["partial", "primer"].includes(event.type)) {
      takeHosted(turn, event, at);
    } else if (event.type === "stage") {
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
    this.#heard.prepend(element);
    this.#heard.children[MOST_CARDS]?.remove();
    return element;
  }

  #turn(number) {
    if (!this.#turns.has(number))
      this.#turns.set(number, { stages: [], primers: [], card: this.#add(h("article.card")) });
    this.#turns.delete(number - MOST_CARDS);
    return this.#turns.get(number);
  }

  #draw(number, turn, now, audioClock) {
    turn.hosted = !this.#recognised;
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
      primer && (primer.complete || primer.text) && primerText(inLines(primer)),
    );
  }
}
