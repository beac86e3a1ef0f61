// Signing in, and starting each part of the page.

import { readAddress, takeKey } from "./address.js";
import { key } from "./api.js";
import "./comparison.js";
import "./control.js";
import "./detail.js";
import { $ } from "./dom.js";
import "./finder.js";
import { counted } from "./format.js";
import "./graph/legend.js";
import "./graph/view.js";
import "./list.js";
import "./live/panel.js";
import { on, openCaller, readOverview, state } from "./state.js";
import { chooseTabs } from "./tabs.js";
import "./timeline.js";
import "./why.js";

const WRONG_KEY = "The sidecar does not know that key.";
const KEY_WITHDRAWN = "The sidecar no longer knows your key. It may have been revoked.";

function askForKey(problem) {
  $("sign-in-problem").textContent = problem;
  $("sign-in").hidden = false;
}

async function signIn() {
  try {
    await readOverview();
    const { caller, tabs, at } = await readAddress();
    chooseTabs(tabs);
    $("sign-in").hidden = true;
    $("app").hidden = false;
    key.onRefused = () => location.reload(); // so that nothing of any caller stays in the page
    openCaller(caller, at);
  } catch (error) {
    if (error.status !== 401) return askForKey(error.message);
    askForKey(key.hasWorked() ? KEY_WITHDRAWN : WRONG_KEY);
    key.clear();
  }
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  key.set($("key").value.trim());
  $("key").value = "";
  signIn();
};

$("sign-out").onclick = () => {
  key.clear();
  location.replace(location.pathname);
};

on("connection", (up) => {
  $("connection").textContent = up ? `Tenant: ${state.overview.tenant}` : "Reconnecting…";
  $("connection").className = up ? "up" : "down";
});

on("memory", () => {
  const { all, calls } = state.shown;
  const counts = `${counted(all.length, "memory", "memories")} from ${counted(calls.length, "call")}`;
  $("counts").textContent = state.loaded ? counts : "";
});

takeKey();
if (key.get()) signIn();
else askForKey("");
