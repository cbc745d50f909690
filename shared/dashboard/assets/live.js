// Keeps the page up to date: it fetches the page again and changes only what differs, so focus,
// scrolling, open details and half-typed forms stay as the reader left them.

const pauseMs = 2000;
const toggle = document.getElementById("live");

/** @param {Node} shown @param {Node} fresh */
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
  } else if (!shown.matches("form[data-touched]")) {
    patchAttributes(shown, fresh);
    patchChildren(shown, fresh);
  }
}

/** @param {Element} shown @param {Element} fresh */
function patchAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/** @param {Element} shown @param {Element} fresh */
function patchChildren(shown, fresh) {
  const unmatched = [...shown.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const i = unmatched.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    if (i < 0) return child;
    const [kept] = unmatched.splice(i, 1);
    patch(kept, child);
    return kept;
  });
  if (shown.matches("[data-steady]:is(:hover, :focus-within)")) return;

  for (const node of unmatched) node.remove();
  // Moving an element resets it, so one that is already ahead stays put and the rest go around it.
  let next = shown.firstChild;
  for (const child of children) {
    const ahead = child instanceof Element && child.parentNode === shown &&
      next?.compareDocumentPosition(child) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (child === next || ahead) next = child.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/** @returns {string | undefined} why the page must not change now */
function hold() {
  if (sessionStorage.paused) return "Paused";
  if (document.hidden || document.querySelector("dialog[open]") || !getSelection().isCollapsed) return "Held";
}

/** @returns {Promise<string>} how things stand */
async function refresh() {
  if (hold()) return hold();
  const reply = await fetch(location.href, { headers: { "X-Requested-With": "fetch" }, signal: AbortSignal.timeout(30_000) });
  if (reply.redirected) location.reload(); // the token no longer works
  if (!reply.ok || reply.redirected) return reply.status === 404 ? "Deleted" : "Offline";
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (hold()) return hold();
  for (const id of ["nav", "main"]) patch(document.getElementById(id), page.getElementById(id));
  return "Live";
}

/** @param {string} state */
function show(state) {
  toggle.textContent = toggle.dataset.state = state;
  toggle.hidden = false;
}

if (toggle) {
  toggle.addEventListener("click", () => {
    sessionStorage.paused = sessionStorage.paused ? "" : "yes";
    show(hold() ?? "Live");
  });
  show(hold() ?? "Live");
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    show(await refresh().catch(() => "Offline"));
  }
}
