// One press does one thing. After a redraw, the second half of a double click would land on some other button.

let busy = false;

function dropRepeat(event) {
  const repeated = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (!repeated || !event.target.closest("button, .switch, dialog")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", dropRepeat, { capture: true });
addEventListener("keydown", dropRepeat, { capture: true });

/** The same action, except that it does nothing while another is under way. */
export function guarded(action) {
  return async (...args) => {
    if (busy) return;
    document.body.classList.toggle("acting", (busy = true));
    try {
      await action(...args);
    } finally {
      document.body.classList.toggle("acting", (busy = false));
    }
  };
}
