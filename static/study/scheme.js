// The scheme editor. In its draft each answer also has `was`, its saved path, and its own `grade`.
const form = document.getElementById("editor");
const derivedName = document.getElementById("derived-name");
const derivedGrades = document.getElementById("derived-grades");
const draft = form.draft.value ? JSON.parse(form.draft.value) : startDraft();
const grades = () => derivedGrades.value.split(",").map((grade) => grade.trim()).filter(Boolean);

function walk(question, visit, prefix = "") {
  for (const answer of question.answers ?? []) {
    visit(answer, prefix + answer.code, question);
    walk(answer, visit, `${prefix}${answer.code}/`);
  }
}

function startDraft() {
  const tree = JSON.parse(document.getElementById("saved-tree").textContent);
  walk(tree, (answer, path, parent) => {
    Object.assign(answer, { was: path, grade: tree.derived?.mapping[path] ?? parent.grade });
  });
  return tree;
}

/** A copy of a template, with its inputs tied to `node` and its buttons to `actions`. */
function row(template, node, actions) {
  const element = document.getElementById(template).content.firstElementChild.cloneNode(true);
  const select = element.querySelector("select");
  select?.append(new Option("Grade…", ""), ...grades().map((grade) => new Option(grade)));
  if (node.answers || !grades().length) select?.remove();
  for (const input of element.querySelectorAll("[data-key]")) {
    const { key } = input.dataset;
    const isSwitch = input.type === "checkbox";
    if (isSwitch) input.checked = Boolean(node[key]);
    else input.value = [node[key] ?? ""].flat().join("\n");
    input.addEventListener("input", () => {
      const text = input.value.trim();
      node[key] = isSwitch ? input.checked : key === "examples" ? text.split("\n").filter(Boolean) : text;
    });
  }
  for (const button of element.querySelectorAll("[data-do]")) {
    button.addEventListener("click", () => draw(actions[button.dataset.do]()));
  }
  return element;
}

function questionRow(question, focus) {
  const element = row("question-row", question, { add: () => question.answers[question.answers.push({}) - 1] });
  element.querySelector(".answers").append(...question.answers.map((answer) => answerRow(answer, question, focus)));
  return element;
}

function answerRow(answer, question, focus) {
  const place = question.answers.indexOf(answer);
  const element = row("answer-row", answer, {
    up() {
      question.answers.splice(place - 1, 2, answer, question.answers[place - 1]);
      return answer;
    },
    follow() {
      if (answer.answers) for (const key of ["question", "answers", "ordered"]) delete answer[key];
      else answer.answers = [{ grade: answer.grade }, { grade: answer.grade }];
      return answer;
    },
    remove() {
      question.answers.splice(place, 1);
      return question.answers[Math.max(place - 1, 0)];
    },
  });
  element.querySelector("[data-do=up]").disabled = place === 0;
  element.querySelector("[data-do=follow]").textContent = answer.answers ? "Drop the follow-up" : "Add a follow-up";
  element.classList.toggle("changed", answer === focus);
  if (answer.answers) element.append(questionRow(answer, focus));
  return element;
}

function draw(focus) {
  document.getElementById("tree").replaceChildren(questionRow(draft, focus));
  document.querySelector(".changed .code")?.focus();
}

form.addEventListener("submit", () => {
  const renamed = {};
  const mapping = {};
  walk(draft, (answer, path) => {
    if (answer.was && answer.was !== path) renamed[answer.was] = path;
    if (!answer.answers) mapping[path] = answer.grade;
  });
  draft.derived = grades().length ? { name: derivedName.value.trim(), grades: grades(), mapping } : undefined;
  const withoutNotes = function (key, value) {
    return "code" in this && (key === "was" || key === "grade") && this !== mapping ? undefined : value;
  };
  form.draft.value = JSON.stringify(draft);
  form.tree.value = JSON.stringify(draft, withoutNotes);
  form.renamed.value = JSON.stringify(renamed);
});

derivedName.value = draft.derived?.name ?? "";
derivedGrades.value = draft.derived?.grades.join(", ") ?? "";
derivedGrades.addEventListener("input", () => draw());
draw();
