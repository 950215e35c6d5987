// Talks to edge-review, and holds the overview that all views share.

export const shared = new EventTarget();
export let overview = { revision: null, counts: {}, pending: 0, known: [], labels: [] };

export async function request(path, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Error("The device does not answer. Is edge-review running, and on this network?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  const text = String(answer.error ?? answer.detail ?? response.statusText);
  throw Object.assign(new Error(text.charAt(0).toUpperCase() + text.slice(1)), { gate: answer.gate });
}

export const call = async (path, body) => (await request(path, body)).json();

let asked = 0;
let answered = 0;

export async function refresh() {
  const turn = ++asked;
  const latest = await call("overview");
  if (turn < answered) return; // overtaken by a later request
  answered = turn;
  const revised = latest.revision !== overview.revision;
  overview = latest;
  shared.dispatchEvent(new Event("overview"));
  if (revised) shared.dispatchEvent(new Event("revised"));
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls `task` again and again, but never while the page is out of sight. */
export async function repeat(everyMs, task) {
  for (;;) {
    const pause = sleep(everyMs);
    if (!document.hidden) await task();
    await pause;
  }
}
