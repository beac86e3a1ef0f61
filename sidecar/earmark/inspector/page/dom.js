// Building the page. Strings only ever become text nodes, so a caller's words can't act as markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function dress(element, classes, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(content));
  return element;
}

/** `h("p.hint", { title }, ...children)`. The attributes are optional, and empty children are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return dress(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

export const chip = (text, tone = "plain") => h(`span.chip.${tone}`, text);
export const button = (label, onclick, tone = "small") => h(`button.${tone}`, { type: "button", onclick }, label);
export const empty = (title, advice) => h("div.empty", h("strong", title), h("p", advice));

/** What an element is across redraws: the `data-key`s down to it, and if it has none, what kind of control it is. */
function identity(element, root) {
  const keys = element.dataset.key ? [] : [element.tagName, element.tagName === "BUTTON" && element.textContent];
  for (let each = element; each !== root; each = each.parentElement) if (each.dataset.key) keys.push(each.dataset.key);
  return JSON.stringify(keys);
}

/** Replaces the children. A control keeps the focus, and `details` stay open. */
export function fill(parent, ...children) {
  const all = (selector) => [...parent.querySelectorAll(selector)];
  const open = new Set(all("details[open]").map((each) => identity(each, parent)));
  const focused = parent.contains(document.activeElement) && identity(document.activeElement, parent);
  parent.replaceChildren(...present(children));
  if (open.size) for (const each of all("details")) each.open ||= open.has(identity(each, parent));
  const controls = focused ? all("button, input, select, summary") : [];
  controls.find((each) => identity(each, parent) === focused)?.focus({ preventScroll: true });
}

let hiding;

export function toast(message, tone = "") {
  Object.assign($("toast"), { textContent: message, className: tone });
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("toast").textContent = ""), 7000);
}

/** The same function, with any failure shown to the user. */
export function reporting(work) {
  return async (...args) => {
    try {
      await work(...args);
    } catch (error) {
      toast(error.message, "failed");
    }
  };
}

/** Resolves to whether it was closed with a yes. */
function modal({ title, text, details }, input, buttons) {
  const dialog = $("question");
  const lists = details?.some(Boolean) && h("div.listing", { tabindex: 0 }, details);
  const heading = h("h2", { id: "question-title" }, title);
  fill(dialog, h("form", { method: "dialog" }, heading, h("p", text), lists, input, h("div.row", buttons)));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes");
      dialog.replaceChildren();
    };
  });
}

/** Resolves to false if cancelled. Otherwise to what was typed, if there is a `value` to edit, or else to true. */
export async function ask({ action, tone = "primary", value, ...content }) {
  const attributes = { "aria-label": content.title, value, required: true, maxlength: 256 };
  const oninput = () => input.setCustomValidity(/[\p{L}\p{N}]/u.test(input.value) ? "" : "Type the right value.");
  const input = value !== undefined && h("input", { ...attributes, oninput });
  const cancel = button("Cancel", () => $("question").close(), "quiet");
  const buttons = [cancel, h(`button.${tone}`, { value: "yes" }, action)];
  return (await modal(content, input, buttons)) && (input ? input.value.trim().replace(/\s+/g, " ") : true);
}

export const tell = (content) => modal(content, null, h("button.primary", "Done"));
