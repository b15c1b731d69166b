// Moves through a diff by keyboard, opens comments on its lines, and folds the viewed files.

import { commentOn } from "./comments.js";

const MAX_VIEWED = 2000;
const STEPS = { ArrowDown: 1, ArrowUp: -1, j: 1, k: -1, PageDown: 20, PageUp: -20 };

const diff = document.getElementById("diff");
const readViewed = () => JSON.parse(localStorage.viewed ?? "[]");
const viewedName = (file) => `${diff.dataset.card} ${file.dataset.digest}`;

diff.addEventListener("click", ({ target }) => {
  const isTap = matchMedia("(pointer: coarse)").matches && getSelection().isCollapsed;
  const line = target.closest(".line");
  if (line && (isTap || target.matches("i"))) commentOn(line);
});

// A file's lines are one tab stop, and the arrows move within it.
diff.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.matches(".lines, .line") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key !== "Enter" && !(key in STEPS)) return;
  event.preventDefault();
  const lines = [...target.closest(".lines").querySelectorAll(".line")];
  const index = lines.indexOf(target);
  if (key === "Enter" && index >= 0) return commentOn(target);
  const wanted = index < 0 ? 0 : index + STEPS[key];
  const next = lines[Math.max(0, Math.min(wanted, lines.length - 1))];
  next.tabIndex = -1;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
});

// A file counts as viewed until its diff changes.
diff.addEventListener("change", ({ target }) => {
  if (!target.matches(".viewed")) return;
  const file = target.closest(".file");
  const viewed = readViewed().filter((name) => name !== viewedName(file));
  if (target.checked) viewed.push(viewedName(file));
  localStorage.viewed = JSON.stringify(viewed.slice(-MAX_VIEWED));
  file.open = !target.checked;
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
});

// The buttons follow the log and the diff does not, so they could approve what was never shown.
document.addEventListener("updated", () => {
  const decision = document.getElementById("decision");
  if (decision) decision.hidden = decision.dataset.for !== diff.dataset.version;
});

const viewed = new Set(readViewed());
for (const file of diff.querySelectorAll(".file")) {
  if (!viewed.has(viewedName(file))) continue;
  file.querySelector(".viewed").checked = true;
  file.open = Boolean(file.querySelector(".comment"));
}
