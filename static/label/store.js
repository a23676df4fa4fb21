// What this browser keeps for one person in one project. It holds no post.
import { setup } from "./page.js";

const prefix = `${setup.store}:`;

/** Returns whether it was kept: storage may be full or switched off. */
export function keep(name, value) {
  try {
    if (value === undefined) localStorage.removeItem(prefix + name);
    else localStorage.setItem(prefix + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** The values whose names start like this. */
export function recall(start) {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix + start));
    return names.map((name) => JSON.parse(localStorage.getItem(name)));
  } catch {
    return [];
  }
}

/** Two tabs would show the same posts and overwrite each other's answers, so the newest one takes over. */
export function takeOver(onTakenOver) {
  const own = Math.random();
  keep("tab", own);
  addEventListener("storage", ({ key, newValue }) => {
    if (key === `${prefix}tab` && newValue && recall("tab")[0] !== own) onTakenOver();
  });
}
