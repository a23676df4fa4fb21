// The state of the screen, and all that changes it.
import { breaks, stopwatch } from "./clock.js";
import { outbox } from "./outbox.js";
import { $, setup } from "./page.js";
import { connect } from "./server.js";
import * as view from "./view.js";

export const state = {
  queue: [], // unanswered assignments; the first is the next to be shown
  history: [], // answered ones, oldest first
  current: null,
  revisiting: false,
  graded: false, // an answered practice post, shown with its feedback
  path: [], // the index of each answer chosen so far
  blurred: false,
  masked: false,
  shownAt: 0,
  today: null,
  reason: "loading", // why there is no post
  link: "", // what is wrong with the connection
  asleep: false, // another tab has taken over
};
let latest = null; // the server's last word on the scheme and the guidelines
let guideline = setup.guideline; // the version that this person has been told of
const feedbacks = new Map(); // on practice answers, by assignment
let unseenFeedback = null;
let practising = false;

export function draw() {
  view.drawFrame(state);
  view.drawRefusals((entry) => {
    outbox.remove(entry);
    draw();
  });
  stopwatch.run(state.current && !state.blurred && !$("dialog.covering[open]"));
}

export function drawAll() {
  if (state.current) {
    view.drawPost(state);
    view.drawQuestions(state);
    view.drawFeedback(state, feedbacks.get(state.current.id));
  }
  draw();
}

export function show(assignment = null) {
  const masked = Boolean(assignment) && view.hasMasks(assignment);
  const revisiting = state.history.includes(assignment);
  const graded = Boolean(assignment?.practice && assignment.label);
  if (assignment !== state.current) Object.assign(state, { blurred: setup.blur, masked });
  Object.assign(state, { current: assignment, revisiting, graded, path: [] });
  if (graded && !feedbacks.has(assignment.id) && !outbox.waiting().some(({ id }) => id === assignment.id)) {
    outbox.add(assignment.id, "vote", { label: assignment.label }); // a repeat changes nothing, and brings the feedback
    server.sync();
  }
  state.shownAt = performance.now();
  stopwatch.reset();
  drawAll();
  $("#work").focus({ preventScroll: true });
  if (assignment && $("#work").getBoundingClientRect().top < 0) $(".status-row").scrollIntoView();
}

/** Opens a dialog. `then` gets the value of the button that closed it, before any further key is read. */
export function ask(name, then = () => {}) {
  const dialog = $(`#${name}-dialog`);
  const close = (event) => {
    event.preventDefault();
    dialog.close();
    $("#work").focus({ preventScroll: true });
    state.shownAt = performance.now();
    then(event.submitter?.value ?? "");
    draw();
  };
  Object.assign(dialog, { onsubmit: close, oncancel: close }).showModal();
  draw();
}

/** Interruptions come only here, between two posts. */
export function next() {
  show(state.queue[0]);
  if (!latest || $("dialog[open]")) return;
  const { number, changes } = latest.guideline;
  if (latest.scheme !== setup.scheme) {
    ask("scheme", () => location.reload());
  } else if (changes.length && number > guideline) {
    view.drawNews(changes);
    ask("news", () => {
      server.sawGuideline((guideline = number));
      next();
    });
  } else if (practising && state.current && !state.current.practice) {
    practising = false;
    ask("passed");
  } else if (state.current && breaks.due()) {
    breaks.taken();
    ask("break");
  }
}

/** Ends the current post with a label, or with a skip. */
export function settle(label, reason) {
  const { current, revisiting } = state;
  const fresh = Boolean(label && !current.label);
  if (!label) outbox.add(current.id, "skip", { reason });
  else if (label !== current.label) outbox.add(current.id, "vote", { label, seconds: stopwatch.seconds(), guideline }, { fresh });
  current.label = label;
  state.today += fresh;
  if (!revisiting) state.history = [...state.history.filter(({ id }) => id !== current.id), current].slice(-setup.history);
  state.queue = state.queue.filter(({ id }) => id !== current.id);
  if (!state.queue.length && !revisiting) state.reason = "loading";
  breaks.noteAnswer();
  practising ||= current.practice && !revisiting;
  if (current.practice && label) show(current);
  else next();
  server.sync();
}

export const server = connect({
  holding: () => state.queue.length,

  onSaved({ id }, { feedback }) {
    if (!feedback) return;
    feedbacks.set(id, feedback);
    if (state.current?.id === id) drawAll();
    else unseenFeedback = id; // it was answered before a reload
  },

  onRefused({ id }) {
    if (state.current?.id === id && state.graded) next();
  },

  onPosts(reply) {
    if (reply.reason === "consent") return location.reload();
    latest = reply;
    if (!reply.guideline.changes.length) guideline = Math.max(guideline, reply.guideline.number);
    const waiting = outbox.waiting();
    const answered = new Set(waiting.filter(({ action }) => action !== "flag").map(({ id }) => id));
    // A post is never swapped under its reader's eyes, even if its lease has run out.
    const kept = state.current && !state.revisiting ? [state.current] : [];
    const others = reply.assignments.filter(({ id }) => !answered.has(id) && id !== kept[0]?.id);
    for (const each of others) {
      each.note = waiting.findLast(({ id, action }) => id === each.id && action === "flag")?.body.note ?? each.note;
    }
    state.queue = [...kept, ...others];
    state.today = reply.today + waiting.filter(({ fresh }) => fresh).length;
    state.reason = reply.reason ?? (answered.size ? "loading" : "done");
    if (!state.current) next();
  },

  onHistory(answers) {
    // What was answered while this reply was on its way is newer than the reply.
    const newer = state.history.filter((each) => outbox.waiting().some(({ id }) => id === each.id));
    const older = answers.filter((each) => !newer.some(({ id }) => id === each.id));
    const onScreen = (each) => (each.id === state.current?.id && state.revisiting ? Object.assign(state.current, each) : each);
    state.history = [...older.map(onScreen), ...newer];
    const missed = state.history.find(({ id }) => id === unseenFeedback);
    unseenFeedback = null;
    if (missed && !$("dialog[open]")) show(missed);
  },

  onLink(link) {
    state.link = link;
    draw();
  },
});
