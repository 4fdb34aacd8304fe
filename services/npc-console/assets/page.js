// Keeps the open page up to date: fetches it again and again, and changes what differs in place. An
// element with `data-keep` is left alone.

const REFRESH_EVERY_MS = 2000;
const NOTICE_MS = 5000;

/** Counts requests, so that a slow answer never overwrites a later one. */
let latest = 0;
let timer = 0;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

export async function refresh() {
  clearTimeout(timer);
  const request = ++latest;
  const answer = document.hidden ? null : await fetchPage();
  if (request !== latest) return;
  timer = setTimeout(refresh, REFRESH_EVERY_MS);
  if (answer === null) return;
  const outage = element("outage", HTMLElement);
  outage.hidden = typeof answer !== "string";
  if (typeof answer !== "string") show(answer);
  else if (outage.textContent !== answer) outage.textContent = answer;
}

/** @returns {Promise<Document | string>} the page, or why there is none */
async function fetchPage() {
  try {
    const response = await fetch(location.href);
    const text = await response.text();
    if (response.status === 503) return "The registry is out of reach. This page comes back by itself.";
    if (!response.headers.get("content-type")?.startsWith("text/html")) return text;
    return new DOMParser().parseFromString(text, "text/html");
  } catch {
    return "The console has stopped, so this page is out of date. Start it again, and open its new link.";
  }
}

/** @param {Document} fresh */
function show(fresh) {
  // A map that comes or goes needs its script started or stopped.
  if (Boolean(fresh.getElementById("stage")) !== Boolean(document.getElementById("stage"))) {
    location.reload();
    return;
  }
  document.title = fresh.title;
  Idiomorph.morph(document.body, [...fresh.body.childNodes], {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed: (old) => !(old instanceof HTMLElement && "keep" in old.dataset),
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  document.dispatchEvent(new Event("refreshed"));
}

/** Takes the notice of a finished act out of the address, and so off the page. */
function dropNotice() {
  const address = new URL(location.href);
  if (!address.searchParams.has("done")) return;
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

timer = setTimeout(refresh, REFRESH_EVERY_MS);
setTimeout(dropNotice, NOTICE_MS);
document.addEventListener("visibilitychange", refresh);
if (document.getElementById("stage")) import("./map.js");
