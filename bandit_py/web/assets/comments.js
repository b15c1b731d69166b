// Keeps a card's comments on lines in the browser, as they are typed, until they are sent together.
//
// A comment whose line is not on the page is shown in the form that sends them, with its code.

const MAX_KEPT_CHARACTERS = 1000; // Of a line's code.

const diff = document.getElementById("diff");
const form = document.getElementById("review");
const storageKey = `comments ${diff.dataset.card}`;
const pending = element("a", { id: "pending", className: "button primary", href: "#send" });
const elsewhere = element("div", { id: "elsewhere", className: "stack" });

let sent = [];

const read = () => JSON.parse(localStorage.getItem(storageKey) ?? "[]");
const placeOf = (each) => JSON.stringify([each.path, each.line, each.is_removed, each.code]);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function write(comments) {
  if (comments.length) localStorage.setItem(storageKey, JSON.stringify(comments));
  else localStorage.removeItem(storageKey);
  showCount();
}

/** Keeps a comment in place of any other on its line. One with no text is dropped. */
function keep(comment) {
  const others = read().filter((each) => placeOf(each) !== placeOf(comment));
  write(comment.text.trim() ? [...others, comment] : others);
}

function showCount() {
  const number = read().length;
  pending.hidden = !number;
  pending.textContent = `${number} unsent comment${number === 1 ? "" : "s"} ↓`;
}

/** Returns an empty comment on a line of the diff. */
function commentFor(line) {
  const numbers = line.firstChild.dataset;
  return {
    path: line.closest(".file").querySelector(".path").textContent,
    line: Number(numbers.new || numbers.old),
    is_removed: !numbers.new,
    commit: diff.dataset.commit,
    code: [...line.lastChild.textContent].slice(0, MAX_KEPT_CHARACTERS).join(""),
    text: "",
  };
}

/** Returns the line of a comment, if the page has the same code at that place. */
function find(comment) {
  const hasPath = (file) => file.querySelector(".path").textContent === comment.path;
  const files = [...diff.querySelectorAll(".file")].filter(hasPath);
  const selector = `i[data-${comment.is_removed ? "old" : "new"}="${comment.line}"]`;
  const lines = files.flatMap((file) => file.querySelector(selector)?.parentNode ?? []);
  return lines.find((line) => placeOf(commentFor(line)) === placeOf(comment));
}

function isOutdated(comment) {
  return comment.commit !== diff.dataset.commit && !find(comment);
}

/** Shows a comment's field under its line, or in the form if it has none here. */
function show(comment, line) {
  const place = `${comment.path}:${comment.line}`;
  const field = element("textarea", { value: comment.text, ariaLabel: `Comment on ${place}` });
  const remove = element("button", { type: "button", className: "link remove" }, "Remove");
  const done = element("button", { type: "button", className: "link done" }, "Done");
  const away = isOutdated(comment) ? `${place}, in an earlier version` : place;
  const hint = line ? "Kept until you send it." : away;
  const facts = element("div", { className: "facts" }, hint, remove, line ? done : "");
  const quote = line ? "" : element("pre", {}, comment.code);
  const box = element("div", { className: "comment" }, quote, field, facts);
  const leave = () => {
    if (line) line.tabIndex = -1;
    (line ?? form.elements.remark).focus();
    if (!field.value.trim()) box.remove();
  };
  field.oninput = () => keep({ ...comment, text: field.value });
  field.onkeydown = (event) => {
    const isDone = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (!(isDone || event.key === "Escape") || event.isComposing) return;
    event.stopPropagation();
    leave();
  };
  done.onclick = leave;
  remove.onclick = () => {
    field.value = "";
    field.oninput();
    leave();
  };
  if (line) lastRowOf(line).after(box);
  else elsewhere.append(box);
  return box;
}

/** Returns the line, or the last mark of a probe under it. */
function lastRowOf(line) {
  const next = line.nextElementSibling;
  return next?.matches(".probe") ? lastRowOf(next) : line;
}

function showAll() {
  for (const box of document.querySelectorAll(".comment")) box.remove();
  for (const comment of read()) show(comment, find(comment));
  showCount();
}

/** Puts the cursor in the line's comment, which is made if there is none. */
export function commentOn(line) {
  const next = lastRowOf(line).nextElementSibling;
  const box = next?.matches(".comment") ? next : show(commentFor(line), line);
  box.querySelector("textarea").focus();
}

form.addEventListener("formdata", ({ formData }) => {
  sent = read();
  const posted = sent.map((each) => ({ ...each, is_outdated: isOutdated(each) }));
  formData.set("comments", JSON.stringify(posted));
});

// What was typed while the form was on its way is still unsent.
form.addEventListener("sent", () => {
  const gone = new Set(sent.map((each) => JSON.stringify(each)));
  write(read().filter((each) => !gone.has(JSON.stringify(each))));
  showAll();
});

diff.parentNode.addEventListener("submit", (event) => {
  const address = event.submitter?.getAttribute("formaction") ?? event.target.getAttribute("action");
  if (event.target === form || !read().length || !/\/(approve|retry)$/.test(address)) return;
  if (confirm("Your comments on lines are not sent with this. Go on without them?")) return;
  event.preventDefault();
  event.stopPropagation();
});

addEventListener("storage", ({ key }) => key === storageKey && showAll()); // Another tab wrote.

pending.dataset.own = "";
elsewhere.dataset.own = "";
diff.parentNode.after(pending);
form.querySelector("label").before(elsewhere);
showAll();
