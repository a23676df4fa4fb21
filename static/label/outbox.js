// Answers on their way to the server, in order. One leaves only when the server has stored it or refused it for
// good, and a refused one stays until its author has dismissed the notice.
import { keep, recall } from "./store.js";

const entries = recall("outbox:").sort((a, b) => a.order - b.order);
const unkept = new Set();

function save(entry) {
  if (!keep(`outbox:${entry.order}`, entry)) unkept.add(entry);
}

export const outbox = {
  waiting: () => entries.filter((entry) => !entry.refused),
  refused: () => entries.filter((entry) => entry.refused),
  atRisk: () => outbox.waiting().some((entry) => unkept.has(entry)),

  /** `action` is vote, skip or flag. */
  add(id, action, body, extra = {}) {
    const at = Date.now();
    const order = Math.max(at, (entries.at(-1)?.order ?? 0) + 1); // even if the clock is put back
    entries.push({ order, at, id, action, body, ...extra });
    save(entries.at(-1));
  },

  refuse(entry, status) {
    entry.refused = status;
    save(entry);
  },

  remove(entry) {
    if (entries.includes(entry)) entries.splice(entries.indexOf(entry), 1);
    unkept.delete(entry);
    keep(`outbox:${entry.order}`);
  },
};

addEventListener("beforeunload", (event) => outbox.atRisk() && event.preventDefault());
