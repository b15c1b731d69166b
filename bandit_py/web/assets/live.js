// Keeps the page up to date: after each change in the log, it is fetched again and merged in.
//
// Only what differs is touched, so focus, selection, typed text and open folds stay.
// Siblings that come and go need an `id`. A part with `data-version`, such as a diff, is never
// changed under its reader: if its version differs, the page says so and offers to reload.

const REST_MS = 400;
const RECONNECT_MS = 2000;
const TIMERS_MS = 30_000;
const OWN_ATTRIBUTES = new Set(["open", "aria-busy"]); // The reader or a script sets these.

let isBehind = false;
let isFetching = false;

/** Fetches the page and merges it in. Calls that come meanwhile lead to one more fetch. */
export async function update() {
  isBehind = true;
  if (isFetching || document.hidden) return;
  isFetching = true;
  while (isBehind) {
    isBehind = false;
    const address = location.href;
    const html = await fetch(address, { headers: { "X-Update": "1" } })
      .then((response) => response.text())
      .catch(() => "");
    const fresh = new DOMParser().parseFromString(html, "text/html");
    if (fresh.getElementById("page") && address === location.href) {
      document.title = fresh.title;
      merge(document.getElementById("page"), fresh.getElementById("page"));
      document.dispatchEvent(new Event("updated"));
    }
    await new Promise((resolve) => setTimeout(resolve, REST_MS));
  }
  isFetching = false;
}

/** Makes the node `shown` equal to `fresh`. */
function merge(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    const isExtended = fresh.data.startsWith(shown.data);
    if (isExtended) shown.appendData(fresh.data.slice(shown.data.length));
    else shown.data = fresh.data;
    return;
  }
  if ("version" in shown.dataset) {
    const isOutdated = shown.dataset.version !== fresh.dataset.version;
    if (isOutdated) document.getElementById("outdated").hidden = false;
    return;
  }
  if (shown.isEqualNode(fresh)) return;
  mergeAttributes(shown, fresh);
  mergeChildren(shown, fresh);
}

function mergeAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.has(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/** Pairs the children by kind and id, in order. One with `data-own` was added by a script. */
function mergeChildren(shown, fresh) {
  const kindOf = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const isFromServer = (node) => !node.hasAttribute?.("data-own");
  const contentOf = (parent) => [...parent.childNodes].filter(isFromServer);
  const unpaired = Map.groupBy(contentOf(shown), kindOf);
  const children = contentOf(fresh).map((child) => {
    const partner = unpaired.get(kindOf(child))?.shift();
    if (partner) merge(partner, child);
    return partner ?? child;
  });
  for (const gone of [...unpaired.values()].flat()) gone.remove();
  // Moving an element would take its focus, so the others are placed around the one that has it.
  let next = null;
  for (const child of children.reverse()) {
    const isInPlace = child.parentNode === shown && followerOf(child) === next;
    if (!isInPlace && !child.contains(document.activeElement)) shown.insertBefore(child, next);
    next = child;
  }
}

/** Returns the next sibling that came from the server. */
function followerOf(node) {
  let next = node.nextSibling;
  while (next?.hasAttribute?.("data-own")) next = next.nextSibling;
  return next;
}

function connect() {
  const address = new URL(`${document.body.dataset.root}live`, location);
  const socket = new WebSocket(address.href.replace("http", "ws"));
  const offline = document.getElementById("offline");
  socket.onmessage = () => {
    offline.hidden = true;
    update();
  };
  socket.onclose = () => {
    offline.hidden = false;
    setTimeout(connect, RECONNECT_MS);
  };
}

connect();
setInterval(update, TIMERS_MS);
document.addEventListener("visibilitychange", () => isBehind && update());
