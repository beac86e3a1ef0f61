// Requests to the sidecar. The key travels in a header or a subprotocol, and never in a URL.

const [STORED_KEY, WORKED] = ["earmark.key", "earmark.worked"];
const NOT_IN_A_HEADER = /[^ -\xff]/; // such as a curly quote

export const key = {
  get: () => sessionStorage.getItem(STORED_KEY),
  set(value) {
    key.clear();
    sessionStorage.setItem(STORED_KEY, value);
  },
  clear: () => [STORED_KEY, WORKED].forEach((name) => sessionStorage.removeItem(name)),
  hasWorked: () => Boolean(sessionStorage.getItem(WORKED)),
  onRefused() {},
};

const refusal = (message, status) => Object.assign(new Error(message), { status });

export async function request(route, body = {}) {
  if (NOT_IN_A_HEADER.test(key.get())) throw refusal("No key has such a character.", 401);
  const headers = { Authorization: `Bearer ${key.get()}` };
  const reply = await fetch(`../v1/${route}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The sidecar does not answer. Is it still running?");
  });
  if (reply.ok) {
    sessionStorage.setItem(WORKED, "yes");
    return reply;
  }
  if (reply.status === 401) key.onRefused();
  const problem = await reply.json().catch(() => ({}));
  throw refusal(problem.error?.message ?? `The sidecar answered with HTTP ${reply.status}.`, reply.status);
}

export const post = async (route, body) => (await request(route, body)).json();

/** Opens `/v1/ROUTE`, and sends it `first`. Once `leave()` is called, neither callback runs again. */
export function connect(route, first, onEvent, onClose) {
  const hex = [...new TextEncoder().encode(key.get())].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const url = new URL(`socket/${route}`, location.href).href.replace(/^http/, "ws");
  const socket = new WebSocket(url, ["earmark", hex]);
  socket.onopen = () => socket.send(JSON.stringify(first));
  socket.onmessage = ({ data }) => onEvent(JSON.parse(data));
  socket.onclose = onClose;
  return {
    send: (data) => socket.readyState === WebSocket.OPEN && socket.send(data),
    leave() {
      socket.onmessage = socket.onclose = null;
      socket.close();
    },
  };
}

/** Runs one at a time. However often it is asked meanwhile, it runs once more, after a rest. */
export function latest(work, restMs = 0) {
  let running = null;
  let wanted = false;
  async function drain() {
    try {
      while (wanted) {
        wanted = false;
        await work();
        await new Promise((resolve) => setTimeout(resolve, restMs));
      }
    } finally {
      running = null;
    }
  }
  return () => {
    wanted = true;
    return (running ??= drain());
  };
}
