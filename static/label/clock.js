// Time on screen for one post, and time since the last break.
import { setup } from "./page.js";
import { keep, recall } from "./store.js";

const DAY = 86_400_000;
const REST = 5 * 60_000; // so long without an answer is a break

let counted = 0;
let since = null;

export const stopwatch = {
  run(running) {
    if (since !== null) counted += performance.now() - since;
    since = running && !document.hidden ? performance.now() : null;
  },
  reset() {
    [counted, since] = [0, null];
  },
  seconds() {
    const elapsed = counted + (since === null ? 0 : performance.now() - since);
    return Math.round(Math.min(Math.max(elapsed, 0), DAY)) / 1000; // an odd time must not get the answer refused
  },
};

let [stretch = { began: 0, latest: 0 }] = recall("stretch");

export const breaks = {
  noteAnswer() {
    const now = Date.now();
    stretch = { began: now - stretch.latest > REST ? now : stretch.began, latest: now };
    keep("stretch", stretch);
  },
  due: () => setup.breakMinutes > 0 && stretch.latest - stretch.began >= setup.breakMinutes * 60_000,
  taken: () => keep("stretch", (stretch = { began: 0, latest: 0 })),
};
