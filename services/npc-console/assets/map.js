// The live map. It follows the region's stream, and what is selected on it is in the page's address.

import { Camera, distance, pixelOf } from "./camera.js";
import { Cast } from "./cast.js";
import { element, refresh } from "./page.js";
import { Painter } from "./paint.js";
import { attachSearch } from "./search.js";

/** A larger chart is too slow to draw in every frame of a drag, so its last picture is moved instead. */
const SECTORS_DRAWN_AT_ONCE = 400;
const SETTLE_MS = 120;
/** How near, in pixels, a click must be. */
const REACH = 16;

const stage = element("stage", HTMLElement);
const [ground, top] = [element("ground", HTMLCanvasElement), element("cast", HTMLCanvasElement)];
const region = `regions/${stage.dataset.region}`;
// The browser tests look at these.
export const [camera, cast] = [new Camera(), new Cast()];
export const painter = new Painter(ground, top, camera, cast);

/** @type {Marks} */
let marks = { npc: null, sector: null, warps: [], trail: [], fights: [] };
/** World time to wall time. */
let rate = 0;
/** The region's etag when its chart was fetched. */
let version = "";
/** @type {EventSource | undefined} */
let stream;
/** @type {Point | undefined} */
let pointer;
/** The selection has come from a link, and the camera has yet to go there. */
let mustReveal = true;
/** The view that the ground was last drawn for. */
let drawn = { x: 0, y: 0, scale: 0 };
let lastFrame = { ms: 0, view: "", changedAt: 0 };
/** Something has changed that no movement shows. A map on which nothing happens is not drawn again. */
let isStale = true;

async function readPage() {
  const { dataset } = element("panel", HTMLElement);
  const query = new URLSearchParams(location.search);
  const numbers = (/** @type {string} */ name) =>
    [...document.querySelectorAll(`[data-${name}]`)]
      .flatMap((it) => it.getAttribute(`data-${name}`)?.match(/\d+/g) ?? [])
      .map(Number);
  const sector = numbers("sector")[0] ?? null;
  marks = {
    npc: query.get("npc"),
    sector,
    warps: numbers("warps"),
    trail: numbers("trail"),
    fights: numbers("fight"),
  };
  rate = Number(dataset.rate);
  isStale = true;
  if (version === dataset.version) return;
  version = dataset.version ?? "";
  try {
    setChart(await (await fetch(`${region}/chart`)).json());
  } catch {
    // The page says what is wrong, and its next refresh tries again.
    version = "";
  }
}

/** @param {Chart} chart */
function setChart(chart) {
  cast.sectors = new Map(chart.sectors.map((sector) => [sector.id, sector]));
  camera.size = chart.size;
  painter.setChart(chart);
  resize();
  listen();
}

/** A hidden tab holds no stream: a browser has only a few connections for all tabs of a site. */
function listen() {
  stream?.close();
  stream = document.hidden || cast.sectors.size === 0 ? undefined : new EventSource(`${region}/live`);
  const census = element("census", HTMLElement);
  stream?.addEventListener("message", (message) => {
    cast.take(JSON.parse(message.data));
    isStale = true;
    census.textContent = cast.census();
    // The sectors' labels make way for the crowds.
    if (cast.sectors.size <= SECTORS_DRAWN_AT_ONCE) drawn.scale = 0;
    const tones = new Set([...cast.actors.values()].map((actor) => actor.tone));
    for (const entry of stage.querySelectorAll("[data-tone]")) {
      entry.toggleAttribute("hidden", !tones.has(entry.getAttribute("data-tone") ?? ""));
    }
  });
  stream?.addEventListener("error", () => {
    census.textContent = "The map is not live. Reconnecting…";
  });
}

function resize() {
  [camera.width, camera.height] = [stage.clientWidth, stage.clientHeight];
  if (camera.isFitted) camera.fit();
  drawn.scale = 0;
  isStale = true;
}

/**
 * The NPC at a pixel, or else the sector.
 * @param {Point} pixel
 */
function thingAt(pixel) {
  /** @type {<T>(things: Iterable<T>, place: (thing: T) => Point, reach: number) => T | undefined} */
  const nearest = (things, place, reach) => {
    const near = [...things].filter((thing) => distance(place(thing), pixel) < reach);
    return near.sort((a, b) => distance(place(a), pixel) - distance(place(b), pixel))[0];
  };
  const actor = nearest(cast.actors.values(), (actor) => painter.pixelOf(actor), painter.radius + 4);
  return actor ?? nearest(cast.sectors.values(), (sector) => camera.toScreen(sector), REACH);
}

/**
 * @param {string} query
 * @param {boolean} reveals
 */
async function select(query, reveals) {
  if (query !== location.search) history.pushState(null, "", location.pathname + query);
  await refresh();
  mustReveal = reveals;
}

/** @param {number} ms */
function updateGround(ms) {
  const { x, y, scale } = camera;
  const view = `${x} ${y} ${scale}`;
  if (view !== lastFrame.view) lastFrame = { ...lastFrame, view, changedAt: ms };
  if (x === drawn.x && y === drawn.y && scale === drawn.scale) return;
  if (
    drawn.scale === 0 ||
    cast.sectors.size <= SECTORS_DRAWN_AT_ONCE ||
    ms - lastFrame.changedAt > SETTLE_MS
  ) {
    painter.paintGround();
    drawn = { x, y, scale };
  }
  ground.style.transform = `translate(${(drawn.x - x) * scale}px, ${(drawn.y - y) * scale}px) scale(${scale / drawn.scale})`;
}

/** @param {number} ms */
function frame(ms) {
  const chosen = cast.actors.get(marks.npc ?? "") ?? cast.sectors.get(marks.sector ?? 0);
  if (mustReveal && chosen) {
    camera.reveal(chosen);
    mustReveal = false;
  }
  const isMoving = cast.glide(ms - lastFrame.ms, stream?.readyState === EventSource.OPEN ? rate : 0);
  lastFrame.ms = ms;
  updateGround(ms);
  if (isStale || isMoving || marks.fights.length > 0 || lastFrame.changedAt === ms) {
    const hovered = pointer && thingAt(pointer);
    top.classList.toggle("pointing", Boolean(hovered));
    painter.paintCast(marks, hovered, ms);
    isStale = false;
  }
  requestAnimationFrame(frame);
}

camera.attach(top, (pixel) => {
  const thing = thingAt(pixel);
  select(thing ? `?${"place" in thing ? "npc" : "sector"}=${thing.id}` : "", false);
});
top.addEventListener("pointermove", (event) => {
  pointer = event.buttons ? undefined : pixelOf(event);
  isStale = true;
});
top.addEventListener("pointerleave", () => {
  pointer = undefined;
  isStale = true;
});
document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  camera.press(event.target.getAttribute("data-key") ?? "");
  // A link to this same map only changes the selection.
  const link = event.target.closest("a");
  if (link?.pathname !== location.pathname) return;
  event.preventDefault();
  select(link.search, true);
});
document.addEventListener("refreshed", readPage);
document.addEventListener("visibilitychange", listen);
addEventListener("popstate", refresh);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  painter.forgetColours();
  resize();
});
new ResizeObserver(resize).observe(stage);
attachSearch(cast);
readPage();
requestAnimationFrame(frame);
