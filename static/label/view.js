// Draws the state. It decides nothing.
import { ANSWER_KEYS } from "./keys.js";
import { outbox } from "./outbox.js";
import { $, element, fill, number, percent, setup, time, titleOf } from "./page.js";

const hasTerms = (passage) => passage?.parts.some(([kind]) => kind === "term");
export const hasMasks = ({ shown }) => Boolean(hasTerms(shown) || hasTerms(shown.context));

export function drawPassage(target, { parts, dir }, lang, masked) {
  const nodes = parts.map(([kind, text]) => {
    if (kind === "term" && masked) return element("span", { className: "mask", role: "img", ariaLabel: $("#post").dataset.masked });
    return kind === "handle" || kind === "link" ? element("bdi", { className: kind, dir: "ltr" }, text) : text;
  });
  Object.assign(target, { dir, lang }).replaceChildren(...nodes);
  return target;
}

export function drawPost({ current, blurred, masked, revisiting, graded }) {
  const { shown, suggestion } = current;
  $("#work").dataset.assignment = current.id;
  $("#passages").classList.toggle("blurred", blurred);
  $("#passages").ariaHidden = blurred;
  drawPassage($("#post"), shown, shown.lang, masked);
  $("#context").hidden = !shown.context;
  if (shown.context) drawPassage($("#context p"), shown.context, shown.lang, masked);
  $("#flagged").hidden = !current.note;
  $("#practice").hidden = !current.practice;

  const reveal = $("#reveal");
  reveal.hidden = !blurred && !masked;
  reveal.firstElementChild.textContent = blurred ? reveal.dataset.post : reveal.dataset.terms;

  const offer = $("#suggestion");
  offer.hidden = blurred || !suggestion || !titleOf(suggestion.label);
  if (!offer.hidden) {
    const { label, confidence } = suggestion;
    offer.children[1].textContent = titleOf(label);
    // A model is never certain, however its figure rounds.
    const sure = confidence === null ? "" : fill(offer.dataset.sure, { percent: percent(Math.min(confidence, 0.99)) });
    offer.children[2].textContent = sure;
  }

  const banner = $("#revisit");
  banner.hidden = !revisiting || graded;
  if (revisiting) {
    const { voted, skipped } = banner.dataset;
    banner.firstElementChild.textContent = current.label ? fill(voted, { answer: nameOf(current.label) }) : skipped;
  }
}

export const nameOf = (label) => titleOf(label) || label;

/** One group for each question reached so far. The last one has the keys. */
export function drawQuestions({ path, blurred }) {
  const groups = [];
  for (let question = setup.question, level = 0; question; question = question.answers[path[level++]]?.then) {
    const open = level === path.length;
    const buttons = question.answers.map((answer, index) => {
      const key = open && ANSWER_KEYS[index];
      const button = element(
        "button",
        { className: "answer", disabled: blurred, ariaPressed: open ? null : path[level] === index },
        key && element("kbd", {}, key),
        element("strong", { dir: "auto" }, answer.title),
        open && answer.definition && element("span", { className: "definition", dir: "auto" }, answer.definition),
        ...(open ? answer.examples : []).map((text) => element("span", { className: "example", dir: "auto" }, text)),
      );
      Object.assign(button.dataset, { level, index, code: answer.code });
      return button;
    });
    const legend = element("legend", {}, element("bdi", {}, question.text));
    groups.push(element("fieldset", { className: open ? "open" : "answered", tabIndex: -1 }, legend, element("div", {}, ...buttons)));
  }
  $("#questions").replaceChildren(...groups);
}

export function drawFeedback({ current, graded }, feedback) {
  const box = $("#feedback");
  [box.hidden, $("#questions").hidden] = [!graded, graded];
  if (!graded) return;
  const verdict = !feedback ? "checking" : feedback.correct ? "right" : "wrong";
  const names = { answer: nameOf(current.label), expected: feedback && nameOf(feedback.label) };
  box.dataset.verdict = verdict;
  $("strong", box).textContent = fill(box.dataset[verdict], names);
  $("p", box).textContent = feedback?.explanation ?? "";
}

export function drawFrame({ current, reason, link, today, history, revisiting, asleep }) {
  $("#work").hidden = !current;
  $("#idle").hidden = Boolean(current);
  const why = asleep ? "elsewhere" : link ? "unreachable" : reason;
  for (const message of $("#idle").children) message.hidden = message.dataset.reason !== why;
  const tool = (name) => $(`.tools [data-do=${name}]`);
  tool("undo").disabled = asleep || !history.length || (revisiting && history[0] === current);
  tool("history").disabled = asleep || !history.length;
  tool("skip").disabled = !current || revisiting;
  tool("flag").disabled = !current;

  const { plain, limited } = $("#today").dataset;
  const counts = { count: number(today), limit: number(setup.dailyLimit) };
  $("#today").textContent = today === null ? "" : fill(setup.dailyLimit ? limited : plain, counts);

  const [last, { voted, skipped }] = [history.at(-1), $("#last").dataset];
  $("#last").textContent = !last || revisiting || asleep ? "" : last.label ? fill(voted, { answer: nameOf(last.label) }) : skipped;

  const [waiting, refused] = [outbox.waiting().length, outbox.refused().length];
  const saved = $("#saved");
  let state = waiting ? "saving" : refused ? "waiting" : today === null ? "loading" : "saved";
  if (link) state = waiting || refused ? "waiting" : "offline";
  saved.dataset.state = state;
  saved.textContent = asleep ? "" : fill(saved.dataset[state], { count: number(waiting + refused) });
  for (const trouble of ["offline", "unavailable", "signed-out", "forbidden"]) $(`#${trouble}`).hidden = asleep || link !== trouble;
  $("#no-storage").hidden = !link || !outbox.atRisk();
}

let refusalsDrawn = "";

export function drawRefusals(onDismiss) {
  const [box, entries] = [$("#refused"), outbox.refused()];
  const orders = entries.map((entry) => entry.order).join();
  if (orders === refusalsDrawn) return; // or a screen reader would read them out after every key
  refusalsDrawn = orders;
  const notices = entries.map((entry) => {
    const answer = entry.action === "vote" ? nameOf(entry.body.label) : entry.body.note;
    const text = `${fill(box.dataset[entry.action], { answer, time: time(entry.at) })} ${box.dataset[`status${entry.refused}`]}`;
    const button = element("button", { onclick: () => onDismiss(entry) }, box.dataset.dismiss);
    return element("p", { className: "notice error row spread" }, element("span", {}, text), button);
  });
  box.replaceChildren(...notices);
}

export function drawHistory(history) {
  const { skipped, hidden } = $("#history-dialog").dataset;
  const rows = history.toReversed().map(({ id, shown, label }, index) => {
    const text = element("span", { className: "passage" }, hidden);
    if (!setup.blur) drawPassage(text, shown, shown.lang, true);
    const answer = element("span", { className: "badge" }, label ? nameOf(label) : skipped);
    const row = element("button", { value: id }, element("kbd", {}, ANSWER_KEYS[index]), text, answer);
    row.dataset.key = index;
    return row;
  });
  $("#history-dialog .choices").replaceChildren(...rows);
}

export function drawNews(changes) {
  $("#news-dialog ul").replaceChildren(...changes.filter(Boolean).map((text) => element("li", {}, element("bdi", {}, text))));
}
