// The two rows of tabs: the view, and the panel beside it.

import { $ } from "./dom.js";
import { emit } from "./state.js";

const rows = [...document.querySelectorAll("[role=tablist]")].map((list) => [...list.children]);
const nameOf = (tab) => tab.getAttribute("aria-controls");

function choose(tabs, chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    $(nameOf(tab)).hidden = tab !== chosen;
  }
  emit("view");
}

export const chosenTabs = () => rows.map((tabs) => nameOf(tabs.find((tab) => tab.tabIndex === 0)));

export function chooseTabs(names) {
  for (const tabs of rows) choose(tabs, tabs.find((tab) => names.includes(nameOf(tab))) ?? tabs[0]);
}

for (const tabs of rows) {
  tabs.forEach((tab, at) => {
    tab.onclick = () => choose(tabs, tab);
    tab.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      const next = step && tabs.at((at + step) % tabs.length);
      next?.focus();
      next?.click();
    };
  });
}
