// One turn on a time axis. Zero is the caller's last word: the speech is to its left, the reply's path to its right.

import { svg } from "../dom.js";
import { words } from "../format.js";

export const BUDGET_MS = 500;
const STAGES = ["listening", "speech_tail", "anticipation", "search"];
const [WIDTH, LEFT, ZERO, RIGHT] = [380, 72, 200, 372];
const [TOP, PITCH_HEIGHT, LANE] = [4, 30, 15];
const [LOW_HZ, HIGH_HZ, FINAL_SLOPE_S] = [60, 400, 0.4];
const SHORTEST_PAUSE_MS = 150;

/** When the last word ended, or undefined while the caller speaks. A follower only knows when silence was noticed. */
export function lastWordAt(turn, audioClock) {
  if (!turn.stages.length || turn.stages.at(-1).stage === "listening") return undefined;
  if (turn.hosted) return turn.stages.at(-1).at; // when the host's words came in
  const endMs = audioClock ? (turn.closed?.end_ms ?? turn.primers.at(-1)?.end_ms) : undefined;
  return endMs ?? turn.stages.findLast(({ stage }) => stage === "speech_tail")?.at;
}

/** The stretches of speech, with gaps too short to be pauses closed up. */
function speech(stages, zero) {
  const stretches = [];
  stages.forEach(({ stage, at }, index) => {
    if (stage !== "listening") return;
    const until = Math.min(stages[index + 1]?.at ?? zero, zero);
    if (at - stretches.at(-1)?.[1] < SHORTEST_PAUSE_MS) stretches.at(-1)[1] = until;
    else stretches.push([at, until]);
  });
  return stretches;
}

/** The median with a band of one deviation, and how the pitch moved at the very end. */
function pitch({ pitch_median_hz: median, pitch_std_hz: spread, final_pitch_slope: slope }) {
  const share = (hz) => Math.log(Math.min(HIGH_HZ, Math.max(LOW_HZ, hz)) / LOW_HZ) / Math.log(HIGH_HZ / LOW_HZ);
  const y = (hz) => TOP + (1 - share(hz)) * (PITCH_HEIGHT - 4);
  const ending = median * 2 ** (((slope ?? 0) * FINAL_SLOPE_S) / 12);
  const [high, low] = [y(median + (spread ?? 0)), y(median - (spread ?? 0))];
  return [
    svg("rect.spread", { x: LEFT, width: ZERO - LEFT, y: high, height: low - high, rx: 2 }),
    svg("path.pitch", { d: `M${LEFT} ${y(median)}H${ZERO - 24}Q${ZERO - 10} ${y(median)} ${ZERO} ${y(ending)}` }),
    svg("text", { x: 0, y: y(median) + 3 }, `pitch ${Math.round(median)} Hz`),
  ];
}

export function stageChart(turn, audioClock, now) {
  const { stages, primers, closed } = turn;
  const ended = lastWordAt(turn, audioClock);
  const zero = ended ?? now;
  const told = ended === undefined ? [] : primers;
  const began = Math.min(stages[0].at, zero - 1);
  const span = Math.max(1.3 * BUDGET_MS, ...told.map(({ at }) => 1.08 * (at - zero)));
  const x = (at) =>
    ZERO +
    (at < zero ? ((at - zero) / (zero - began)) * (ZERO - LEFT) : Math.min(1, (at - zero) / span) * (RIGHT - ZERO));
  const hasPitch = Boolean(closed?.prosody?.pitch_median_hz);
  const y = (lane) => TOP + (hasPitch ? PITCH_HEIGHT : 0) + lane * LANE;
  const bar = (lane, from, until) =>
    svg(`rect.stage.${STAGES[lane]}`, {
      x: x(from),
      width: Math.max(3, x(until) - x(from)),
      y: y(lane) + 2,
      height: LANE - 5,
      rx: 2,
    });

  const after = stages.slice(stages.findLastIndex(({ stage }) => stage === "listening") + 1);
  const finished = told.find((primer) => primer.complete)?.at ?? now;
  const rule = (kind, at, label) => [
    svg(`line.${kind}`, { x1: x(at), x2: x(at), y1: 0, y2: y(5) + 2 }),
    svg(`text.middle.${kind}`, { x: x(at), y: y(5) + 13 }, label),
  ];
  const mark = ({ at, complete }) =>
    svg(`circle.${!complete ? "draft" : at - zero <= BUDGET_MS ? "in-time" : "late"}`, {
      cx: x(at),
      cy: y(4) + 7,
      r: 4.5,
    });
  return svg(
    "svg.chart.stages",
    { viewBox: `0 0 ${WIDTH} ${y(5) + 17}`, role: "img", "aria-label": `The turn's stages, against ${BUDGET_MS} ms` },
    [...STAGES, "primer"].map((name, lane) => svg("text", { x: 0, y: y(lane) + 10 }, words(name))),
    turn.hosted && [1, 2].map((lane) => svg("text", { x: ZERO + 6, y: y(lane) + 10 }, "the host's")),
    svg("text", { x: LEFT, y: y(5) + 13 }, `−${((zero - began) / 1000).toFixed(1)} s`),
    rule("zero", zero, span >= 4 * BUDGET_MS ? "0" : turn.hosted ? "words in" : "last word"),
    rule("budget", zero + BUDGET_MS, `${BUDGET_MS} ms`),
    hasPitch && pitch(closed.prosody),
    speech(stages, zero).map(([from, until]) => bar(0, from, until)),
    after.map(({ stage, at }, index) => bar(STAGES.indexOf(stage), at, after[index + 1]?.at ?? finished)),
    told.map(mark),
  );
}
