// Runs the comparison, and plots quality against tokens.

import { connect } from "./api.js";
import { $, empty, fill, h, reporting, svg } from "./dom.js";
import { counted, percent, whole } from "./format.js";
import { on, state } from "./state.js";

const COLUMNS = {
  evidence: ["Evidence found", percent],
  stale: ["Stale facts shown", percent],
  correct: ["Right answers", percent],
  tokens: ["Tokens", whole],
  latency_ms: ["Median latency", (ms) => `${ms.toFixed(1)} ms`],
};
const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 44, 4, 36, 44];
const result = $("comparison-result");
let running = null;
let replot = null;

function plot(contenders, quality) {
  const width = Math.min(result.clientWidth || 640, 860);
  const tokens = contenders.map((each) => Math.max(1, each.tokens));
  const [low, high] = [Math.min(...tokens) / 1.8, Math.max(...tokens) * 1.8];
  const x = (count) => LEFT + (Math.log(count / low) / Math.log(high / low)) * (width - LEFT - RIGHT);
  const y = (share) => TOP + (1 - share) * (HEIGHT - TOP - BOTTOM);
  const across = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(share), y2: y(share) }),
    svg("text.end", { x: LEFT - 8, y: y(share) + 4 }, percent(share)),
  ]);
  const ticks = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((decade) =>
    (width < 600 ? [1] : [1, 2, 5]).map((step) => step * decade),
  );
  const down = ticks
    .filter((count) => count >= low && count <= high)
    .map((count) => [
      svg("line", { x1: x(count), x2: x(count), y1: y(0), y2: y(1) }),
      svg("text.middle", { x: x(count), y: y(0) + 17 }, whole(count)),
    ]);
  const named = [];
  const points = contenders.map((each, at) => {
    const [cx, cy] = [x(tokens[at]), y(each[quality])];
    const beside =
      cx > width / 2 ? svg("text.name.end", { x: cx - 15, y: cy + 4 }) : svg("text.name", { x: cx + 15, y: cy + 4 });
    if (!named.some((other) => Math.abs(other.cx - cx) < 150 && Math.abs(other.cy - cy) < 13)) beside.append(each.name);
    named.push({ cx, cy });
    const number = svg("text.middle", { x: cx, y: cy + 4 }, at + 1);
    return svg(`g.contender.c${at}`, beside, svg("circle", { cx, cy, r: 9.5 }), number);
  });
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "The table below, as a plot" },
    across,
    down,
    svg("text.axis", { x: 0, y: 14 }, COLUMNS[quality][0]),
    svg("text.axis.end", { x: width - RIGHT, y: HEIGHT - 4 }, "Tokens for each question (log scale)"),
    points,
  );
}

function table(contenders) {
  const columns = Object.entries(COLUMNS).filter(([key]) => contenders[0][key] !== null);
  const row = (each, at) => {
    const name = h("th", { scope: "row" }, h(`span.contender.c${at}`, { "aria-hidden": "true" }, at + 1), each.name);
    return h(
      "tr",
      name,
      columns.map(([key, [, written]]) => h("td", written(each[key]))),
    );
  };
  const head = h(
    "tr",
    h("td"),
    columns.map(([, [title]]) => h("th", { scope: "col" }, title)),
  );
  return h("table.figures", h("thead", head), h("tbody", contenders.map(row)));
}

function show({ contenders, questions, with_stale, graded, llm_error }, source) {
  const notes = [
    `${counted(questions, "question")} on ${source}.`,
    "Evidence found is the share of a question's answering turns that were shown.",
    with_stale &&
      `Stale facts are outdated statements with no mark of being past, on the ${with_stale} whose answer changed.`,
    graded && `The LLM answered and graded ${graded} of them.`,
  ];
  const drawn = () => plot(contenders, graded ? "correct" : "evidence");
  replot = () => result.querySelector("svg")?.replaceWith(drawn());
  fill(
    result,
    drawn(),
    table(contenders),
    h("p.hint", notes.filter(Boolean).join(" ")),
    llm_error && h("p.problem", `Grading stopped. ${llm_error}`),
  );
}

function settle(...shown) {
  running?.leave();
  running = null;
  drawButtons();
  fill(result, shown);
}

function run(asked, source) {
  const { body_mb } = state.overview;
  if (new Blob([JSON.stringify(asked)]).size > body_mb * 2 ** 20)
    return settle(h("p.problem", `${source} is over limits.body_mb (${body_mb} MB). Use \`earmark bench FILE\`.`));
  const [bar, doing] = [h("progress"), h("p", "Starting…")];
  settle(h("div.empty", { "aria-live": "off" }, bar, doing));
  const told = (event) => {
    if (event.kind === "error") return settle(h("p.problem", event.message));
    if (event.kind === "result") {
      settle();
      return show(event, source);
    }
    bar.value = event.done / event.total;
    doing.textContent = `${event.doing}: ${event.done} of ${event.total}`;
  };
  const lost = "The connection to the sidecar was lost. The comparison's scratch caller will be forgotten.";
  running = connect("inspector/compare", asked, told, () => settle(h("p.problem", lost)));
  drawButtons();
}

function drawButtons() {
  const { admin, llm } = state.overview;
  $("compare-story").disabled = $("compare-choose").disabled = Boolean(running) || !admin;
  $("compare-stop").hidden = !running;
  $("comparison-about").textContent = [
    "The same questions go to the full history, to plain vector search and to Earmark.",
    "The calls are stored under a scratch caller, who is forgotten afterwards.",
    llm
      ? "Your LLM reads the calls, and answers and grades up to 40 questions."
      : "With an LLM set, answers are graded too.",
    admin ? "" : "It needs an admin key.",
  ].join(" ");
}

const notRun = () => empty("Not run yet", "Every figure here is measured on this sidecar, when you ask.");

$("compare-story").onclick = () => run({}, "the built-in story, which is invented");
$("compare-choose").onclick = () => $("compare-file").click();
$("compare-stop").onclick = () => settle(notRun());
$("compare-file").onchange = reporting(async ({ target }) => {
  const [file] = target.files;
  const text = await file.text();
  target.value = "";
  try {
    run({ locomo: JSON.parse(text) }, file.name);
  } catch (error) {
    settle(h("p.problem", `${file.name} is not valid JSON: ${error.message}`));
  }
});
// Drawn at its true width, so that its words keep their size.
new ResizeObserver(() => requestAnimationFrame(() => replot?.())).observe(result);
fill(result, notRun());
on("overview", drawButtons);
