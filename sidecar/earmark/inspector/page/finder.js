// The box that finds a caller. Only an admin key may list them; any key may open one by their whole name.

import { latest, post } from "./api.js";
import { $, button, fill, h, reporting } from "./dom.js";
import { on, openCaller, state } from "./state.js";

const [form, box, found] = [$("finder"), $("caller"), $("found")];

function choose(name) {
  document.activeElement.blur();
  found.hidden = true;
  openCaller(name);
}

const choice = (label, name) => h("li", { "data-key": label }, button(label, () => choose(name), "quiet"));

async function find(typed) {
  const result = await post("inspector/callers", { containing: typed });
  const { names, more, exact } = result;
  fill(
    found,
    names.map((name) => choice(name, name)),
    more && h("li.hint", "There may be more. Keep typing, or give the whole name."),
    !names.length && !more && h("li.hint", typed ? "Nobody matches." : "No callers yet. Type a name."),
    typed && !exact && choice("Open as a new caller", typed),
  );
  found.hidden = !form.contains(document.activeElement);
  return result;
}

const search = latest(() => state.overview.admin && find(box.value === state.caller ? "" : box.value.trim()), 150);

box.oninput = box.onfocus = reporting(search);
found.onmousedown = (event) => event.preventDefault(); // Safari would take the focus away before the click

form.onsubmit = reporting(async (event) => {
  event.preventDefault();
  const typed = box.value.trim();
  if (!typed) return;
  if (!state.overview.admin) return choose(typed);
  const { names, more, exact } = await find(typed); // afresh, since the list may be for fewer letters
  if (exact || (names.length === 1 && !more)) choose(names[0]);
  else found.querySelector("button").focus();
});

form.addEventListener("focusout", (event) => {
  // A redraw of the list takes the focus away too, and gives it back at once.
  if (form.contains(event.relatedTarget)) return;
  setTimeout(() => {
    if (form.contains(document.activeElement)) return;
    found.hidden = true;
    box.value = state.caller ?? "";
  });
});

form.onkeydown = (event) => {
  const stops = [box, ...found.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") document.activeElement.blur();
  if (!step) return;
  event.preventDefault();
  stops[stops.indexOf(document.activeElement) + step]?.focus();
};

on("caller", () => (box.value = state.caller ?? ""));
