// Follows the end of a running turn, but only while the reader is at the end.

const NEAR_PIXELS = 80;
const page = document.documentElement;

let knownHeight = page.scrollHeight;

function goToEnd() {
  scrollTo(0, page.scrollHeight);
}

// An update has made the page longer by now, so the reader's place is compared with the old end.
document.addEventListener("updated", () => {
  const wasAtEnd = scrollY + innerHeight >= knownHeight - NEAR_PIXELS;
  if (wasAtEnd && page.scrollHeight > knownHeight && getSelection().isCollapsed) goToEnd();
  knownHeight = page.scrollHeight;
});

// Folding a turn or turning the phone moves the end too.
new ResizeObserver(() => (knownHeight = page.scrollHeight)).observe(document.body);

const isFirstVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (isFirstVisit && !location.hash && document.querySelector("[data-live]")) goToEnd();
