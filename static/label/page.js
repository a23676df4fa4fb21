// What the server put in the page, and small helpers for writing to it. Text only ever goes in as text.
export const $ = (selector, within = document) => within.querySelector(selector);
export const setup = JSON.parse($("#setup").textContent);

const language = document.documentElement.lang;
export const number = new Intl.NumberFormat(language).format;
export const percent = new Intl.NumberFormat(language, { style: "percent" }).format;
export const time = new Intl.DateTimeFormat(language, { timeStyle: "short" }).format;

export const fill = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** "OFF/UNT" gives "Offensive › Untargeted". A label that today's scheme lacks gives nothing. */
export function titleOf(label) {
  let question = setup.question;
  const answers = label.split("/").map((code) => {
    const answer = question?.answers.find((each) => each.code === code);
    question = answer?.then;
    return answer;
  });
  return answers.every(Boolean) && !question ? answers.map((answer) => answer.title).join(" › ") : "";
}
