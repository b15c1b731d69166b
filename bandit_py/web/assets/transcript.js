// Follows the end of a running turn, but only while the reader is at the end.

const NEAR_PIXELS = 80;
const page = document.documentElement;
const turns = document.getElementById("turns");

let isAtEnd = false;
let shownText = turns.textContent;

function notePlace() {
  isAtEnd = scrollY + innerHeight >= page.scrollHeight - NEAR_PIXELS;
}

function goToEnd() {
  scrollTo(0, page.scrollHeight);
}

// The place is noted before an update, since the update moves the end away from the reader.
addEventListener("scroll", notePlace, { passive: true });
new ResizeObserver(notePlace).observe(turns);

document.addEventListener("updated", () => {
  const hasNews = turns.textContent !== shownText;
  if (hasNews && isAtEnd && getSelection().isCollapsed) goToEnd();
  shownText = turns.textContent;
});

// After Back or a reload, the browser restores the reader's place.
const isFirstVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (isFirstVisit && !location.hash && turns.querySelector("[data-live]")) goToEnd();
