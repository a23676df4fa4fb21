// Refuses an overlarge file before it is sent, and shows that a long upload is under way.
const form = document.querySelector("#upload");
const bar = form.querySelector("progress");

form.addEventListener("change", ({ target }) => {
  const largest = Number(form.dataset.largest);
  const tooLarge = [...target.files].some((file) => file.size > largest);
  target.setCustomValidity(tooLarge ? `The file is larger than ${largest / 1e9} GB. Split it.` : "");
  target.reportValidity();
});
form.addEventListener("submit", () => (bar.hidden = false));
addEventListener("pageshow", () => (bar.hidden = true));
