// The labelling screen. Keys, mouse and touch all end in the same commands.
import { ask, draw, drawAll, next, server, settle, show, state } from "./desk.js";
import { meaningOf } from "./keys.js";
import { outbox } from "./outbox.js";
import { $, setup } from "./page.js";
import { keep, recall, takeOver } from "./store.js";
import { drawHistory, drawQuestions } from "./view.js";

const DOUBLE_TAP = 300; // milliseconds: a touch screen may not count its taps
const POLL = 5000;
const MINUTE = 60_000;

/** Choosing at a level forgets all that was chosen below it. */
function choose(level, index) {
  if (!state.current || state.blurred || state.graded) return;
  const path = [...state.path.slice(0, level), index];
  let question = setup.question;
  const codes = [];
  for (const step of path) {
    const answer = question.answers[step];
    if (!answer) return;
    codes.push(answer.code);
    question = answer.then;
  }
  if (question) goTo(path);
  else settle(codes.join("/"));
}

function goTo(path) {
  state.path = path;
  drawQuestions(state);
  $("#questions .open").focus({ preventScroll: true });
  $("#questions .open").scrollIntoView({ block: "nearest" });
}

function showExamples(shown) {
  $("#questions").classList.toggle("with-examples", shown);
  $("[data-do=examples]").ariaPressed = shown;
  keep("examples", shown);
}

const commands = {
  back: () => state.path.length && goTo(state.path.slice(0, -1)),
  resume: () => (state.revisiting ? next() : state.path.length && goTo([])),
  examples: () => showExamples(!$("#questions").classList.contains("with-examples")),
  help: () => ask("help"),

  accept() {
    if (state.graded) next();
    else if (state.current && !$("#suggestion").hidden) settle(state.current.suggestion.label);
  },

  undo() {
    const place = state.history.indexOf(state.current);
    show(state.history.at(place < 0 ? -1 : place - 1));
  },

  reveal() {
    if (state.blurred) state.blurred = false;
    else state.masked = false;
    drawAll();
    $("#work").focus({ preventScroll: true });
  },

  skip: () => ask("skip", (reason) => reason && settle(null, reason === "none" ? "" : reason)),

  flag() {
    $("#note").value = state.current.note;
    ask("flag", (save) => {
      const note = $("#note").value.trim();
      if (!save || note === state.current.note) return;
      outbox.add(state.current.id, "flag", { note: (state.current.note = note) });
      drawAll();
      server.sync();
    });
  },

  history() {
    drawHistory(state.history);
    ask("history", (chosen) => chosen && show(state.history.find(({ id }) => id === Number(chosen))));
  },
};

function run(name) {
  if (!$(`.tools [data-do=${name}]`)?.disabled) commands[name]();
}

let lastActive = Date.now();
let lastAsked = 0;

function refresh() {
  lastAsked = Date.now();
  server.refresh();
}

addEventListener("keydown", (event) => {
  lastActive = Date.now();
  const meaning = meaningOf(event);
  if (meaning === undefined) return;
  const typing = event.target.matches("input");
  // A held key acts once. Nor may it press the button, or fill the note, that its first stroke gave the focus.
  if (event.repeat && (!typing || meaning === "flag")) return event.preventDefault();
  const dialog = $("dialog[open]");
  if (dialog) return $(`[data-key="${meaning}"]`, dialog)?.click();
  if ((meaning === "accept" || meaning === "reveal") && event.target.matches("a, button, summary")) return;
  if (meaning === "reveal" && (!state.current || $("#reveal").hidden)) return; // Space scrolls, as ever
  event.preventDefault();
  if (typeof meaning === "number") choose(state.path.length, meaning);
  else run(meaning);
});

addEventListener("click", (event) => {
  lastActive = Date.now();
  const button = event.target.closest("button.answer, button[data-do]");
  if (!button) return;
  const labels = button.matches(".answer, #suggestion");
  const secondClick = event.detail > 1 || (event.detail && performance.now() - state.shownAt < DOUBLE_TAP);
  if (labels && secondClick) return;
  if (event.detail) $("#work").focus({ preventScroll: true }); // so that Enter and Space stay the screen's
  if (button.dataset.do) run(button.dataset.do);
  else choose(Number(button.dataset.level), Number(button.dataset.index));
  if (labels && event.pointerType === "touch") state.shownAt = performance.now(); // a new question is under the finger
});

// Without a post, look for one. With one, renew the leases, but only for someone who is still there.
setInterval(() => {
  const [aMinuteOn, present] = [Date.now() - lastAsked > MINUTE, Date.now() - lastActive < 5 * MINUTE];
  if (!document.hidden && (state.current ? aMinuteOn && present : aMinuteOn || present)) refresh();
}, POLL);
addEventListener("online", refresh);
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("visibilitychange", () => {
  draw();
  if (!document.hidden) refresh();
});

takeOver(() => {
  server.stop();
  state.asleep = true;
  $("dialog[open]")?.close();
  show();
});
showExamples(recall("examples")[0] ?? false);
draw();
refresh();
