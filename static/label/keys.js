// Keys, by their position, so that they work on Persian, Tamil and other layouts.
export const ANSWER_KEYS = [..."1234567890QWERTYUIOP"];
const COMMANDS = {
  Z: "undo", S: "skip", F: "flag", H: "history", X: "examples", "?": "help",
  Enter: "accept", Backspace: "back", Escape: "resume", Space: "reveal",
};

function nameOf({ key, code, shiftKey }) {
  const digit = code.match(/^Digit(\d)$/) ?? (/^\p{Nd}$/u.test(key) && code.match(/^Numpad(\d)$/));
  if (digit) return digit[1];
  // A Latin layout may have its letters elsewhere, and there the hint on screen must match the keycap.
  if (/^[a-z?]$/i.test(key)) return key.toUpperCase();
  if (code === "Slash" && shiftKey) return "?";
  return key in COMMANDS ? key : code.replace(/^Key/, "");
}

/** A command's name, an answer's index, or nothing. */
export function meaningOf(event) {
  const name = nameOf(event);
  if (event.altKey) return undefined;
  if (event.ctrlKey || event.metaKey) return name === "Z" && !event.shiftKey ? "undo" : undefined;
  return ANSWER_KEYS.includes(name) ? ANSWER_KEYS.indexOf(name) : COMMANDS[name];
}
