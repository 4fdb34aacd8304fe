// The map's search box, which finds NPCs and places by any part of their names.

import { element } from "./page.js";

/** @import { Cast } from "./cast.js" */

const SHOWN = 8;

/** @typedef {{label: string, detail: string, query: string}} Find */

/**
 * @param {Cast} cast
 * @param {string} text in lower case
 * @returns {Find[]}
 */
function find(cast, text) {
  const holds = (/** @type {string} */ name) => name.toLowerCase().includes(text);
  const places = [...cast.sectors.values()]
    .filter(({ id, name, station }) => String(id) === text || holds(name) || holds(station))
    .map(({ id, name, station }) => ({
      label: name || `Sector ${id}`,
      detail: station || "place",
      query: `sector=${id}`,
    }));
  const people = [...cast.actors.values()]
    .filter(({ name, calling }) => holds(name) || holds(calling))
    .map(({ id, name, calling }) => ({ label: name, detail: calling, query: `npc=${id}` }));
  const isExact = (/** @type {Find} */ { label }) =>
    Number([text, `sector ${text}`].includes(label.toLowerCase()));
  return [...people, ...places].sort((a, b) => isExact(b) - isExact(a));
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Cast} cast */
export function attachSearch(cast) {
  const [box, list] = [element("find", HTMLInputElement), element("found", HTMLElement)];
  const close = () => {
    box.value = "";
    list.replaceChildren();
  };
  box.addEventListener("input", () => {
    const text = box.value.trim().toLowerCase();
    const finds = text ? find(cast, text) : [];
    const rows = finds.slice(0, SHOWN).map(({ label, detail, query }) => {
      const link = make("a", label, make("small", detail));
      link.setAttribute("href", `${location.pathname}?${query}`);
      return make("li", link);
    });
    if (finds.length > SHOWN) rows.push(make("li", `and ${finds.length - SHOWN} more`));
    if (text && finds.length === 0) rows.push(make("li", "Nothing on the map is called that."));
    list.replaceChildren(...rows);
  });
  box.parentElement?.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const index = stops.findIndex((stop) => stop.matches(":focus"));
    if (event.key === "ArrowDown") stops[index + 1]?.focus();
    else if (event.key === "ArrowUp") stops[index - 1]?.focus();
    else if (event.key === "Enter" && index === 0) stops[1]?.click();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  list.addEventListener("click", () => {
    box.focus();
    // Not yet: the link must still be there to be followed.
    setTimeout(close);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.focus();
  });
}
