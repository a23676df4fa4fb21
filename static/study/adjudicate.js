// The labelling screen's keys choose a label, level by level. Then type a reason, and press Enter.
import { breaks } from "../label/clock.js";
import { ANSWER_KEYS, meaningOf } from "../label/keys.js";

const form = document.getElementById("ruling");
const choices = [...document.querySelectorAll("[data-places]")];
let typed = [];

const under = (places) => choices.filter((choice) => `${choice.dataset.places} `.startsWith(`${places.join(" ")} `));

function narrow(places) {
  typed = places;
  const left = places.length ? under(places) : choices;
  for (const choice of choices) choice.parentElement.hidden = !left.includes(choice);
}

function answer(place) {
  const places = [...typed, place];
  const left = under(places);
  if (!left.length) return;
  for (const choice of choices) choice.checked = left.length === 1 && choice === left[0];
  narrow(left.length === 1 ? [] : places);
  if (left.length === 1) form.reason.focus();
}

/** First the post, then its masked words. */
function reveal() {
  const veil = document.querySelector(".veil:not([open])");
  if (veil) veil.open = true;
  else document.querySelector(".unmask input").checked = true;
}

function onKey(event) {
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.target === form.reason) return event.key === "Escape" && form.reason.blur();
  const meaning = event.repeat ? undefined : meaningOf(event);
  if (typeof meaning === "number") answer(meaning);
  else if (meaning === "back") narrow(typed.slice(0, -1));
  else if (meaning === "resume") narrow([]);
  else if (meaning === "skip") document.getElementById("later").click();
  else if (meaning === "reveal" && event.target === document.body) reveal();
  else if (meaning === "accept" && event.target === document.body) form.requestSubmit();
  else return;
  event.preventDefault();
}

for (const choice of choices) {
  const keys = choice.dataset.places.split(" ").map((place) => ANSWER_KEYS[place]);
  const caps = keys.map((key) => Object.assign(document.createElement("kbd"), { textContent: key }));
  if (keys.every(Boolean)) choice.parentElement.querySelector(".keys").append(...caps);
}
if (form) {
  document.addEventListener("keydown", onKey);
  form.addEventListener("submit", breaks.noteAnswer);
  if (breaks.due()) {
    breaks.taken();
    document.getElementById("break").hidden = false;
  }
}
