// Posts each form in the background, so that an error leaves all that was typed where it is.
//
// Typed text is also kept for the tab until it is sent, so a reload or Back loses nothing.
// A form or button with `data-confirm` asks that question first. Ctrl+Enter sends a form.

import { update } from "./live.js";

const TOAST_MS = 6000;
const BRIEF_CHARACTERS = 140;
const TEXT_FIELDS = "form[method=post] :is(textarea, input[type=text])";

let toastTimer;

/** Shows a message at the foot of the page. A long one, as with warnings, stays until closed. */
export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.hidden = !message;
  clearTimeout(toastTimer);
  if (message.length <= BRIEF_CHARACTERS && !message.includes("\n")) {
    toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS);
    return;
  }
  const close = document.createElement("button");
  close.textContent = "Close";
  close.onclick = () => (element.hidden = true);
  element.append(close);
}

async function send(form, button) {
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(address, { method: "POST", body }).catch(() => null);
  if (!response) return showError(form, "The page's server cannot be reached. Try again.");
  if (!response.ok) return showError(form, await response.text());
  const outcome = await response.json();
  form.closest("details.ask")?.removeAttribute("open");
  clear(form, body, Boolean(outcome.next));
  form.dispatchEvent(new Event("sent", { bubbles: true }));
  if (outcome.next) {
    sessionStorage.toast = outcome.message;
    location.assign(outcome.next);
  } else {
    toast(outcome.message);
    update();
  }
}

/** Empties a form that was sent, but for what was typed while it was on its way. */
function clear(form, body, isLeaving) {
  for (const field of form.querySelectorAll(TEXT_FIELDS)) {
    const sent = body.get(field.name);
    const rest = field.value.startsWith(sent) ? field.value.slice(sent.length) : field.value;
    if (rest && !isLeaving) sessionStorage.setItem(keyOf(field), rest);
    else sessionStorage.removeItem(keyOf(field));
  }
  form.reset();
  restoreTypedText();
}

/** Shows why a form was refused: under its fields, or as a toast if it is only a button. */
function showError(form, message) {
  if (!form.querySelector(TEXT_FIELDS) || !form.isConnected) return toast(message);
  const error = document.createElement("p");
  error.className = "notice bad text";
  error.role = "alert";
  error.dataset.own = "";
  error.textContent = message;
  form.append(error);
  error.scrollIntoView({ block: "nearest" });
}

/** Returns the name under which a field's typed text is kept. The secret changes, so it has none. */
function keyOf(field) {
  const path = field.form.getAttribute("action").replace(document.body.dataset.root, "");
  return `typed ${document.querySelector(".brand").textContent} ${path} ${field.name}`;
}

function restoreTypedText() {
  for (const field of document.querySelectorAll(TEXT_FIELDS)) {
    const typed = sessionStorage.getItem(keyOf(field));
    if (typed === null || typed === field.value) continue;
    field.value = typed;
    field.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.querySelector(":scope > [role=alert][data-own]")?.remove();
  form.ariaBusy = "true";
  await send(form, event.submitter).finally(() => (form.ariaBusy = null));
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(TEXT_FIELDS)) sessionStorage.setItem(keyOf(target), target.value);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches(TEXT_FIELDS)) return;
  if (event.ctrlKey || event.metaKey) event.target.form.requestSubmit();
  // In a one-line field, Enter alone would send a form that is only half filled.
  if (event.ctrlKey || event.metaKey || event.target.matches("input")) event.preventDefault();
});

document.addEventListener("updated", restoreTypedText);
restoreTypedText();
toast(sessionStorage.toast ?? "");
sessionStorage.removeItem("toast");
