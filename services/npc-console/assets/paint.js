// Draws the map on two canvases. The ground has the warps and sectors, and is drawn only when the view
// changes. The NPCs are drawn over it in every frame.

import { SPACING } from "./camera.js";
import { comet, contextOf, disc, Labels, line, ring, square, warning } from "./shapes.js";

/** @import { Camera } from "./camera.js" */
/** @import { Cast } from "./cast.js" */

/** With more NPCs than these in view, they lose their names, and then their glow. */
const NAMED = 60;
const GLOWING = 400;
/** Sectors are labelled when they have this many pixels each. */
const ROOM_FOR_A_LABEL = 46;
/** The room that an NPC takes in a crowd, in its radii. */
const WIDTH = 1.9;
const FONT = "Inter, system-ui, sans-serif";

export class Painter {
  /** @type {Map<string, string>} */
  #colours = new Map();
  #warps = new Path2D();
  #arrows = new Path2D();
  #opacity = 1;

  /**
   * @param {HTMLCanvasElement} ground
   * @param {HTMLCanvasElement} top
   * @param {Camera} camera
   * @param {Cast} cast
   */
  constructor(ground, top, camera, cast) {
    this.ground = contextOf(ground);
    this.top = contextOf(top);
    this.camera = camera;
    this.cast = cast;
  }

  /** @param {Chart} chart */
  setChart({ warps, arrows, opacity }) {
    [this.#warps, this.#arrows, this.#opacity] = [new Path2D(warps), new Path2D(arrows), opacity];
  }

  /** For when the page changes between light and dark. */
  forgetColours() {
    this.#colours.clear();
  }

  /** @param {string} name a variable of the style sheet */
  #colour(name) {
    const colour = this.#colours.get(name) ?? getComputedStyle(document.body).getPropertyValue(`--${name}`);
    this.#colours.set(name, colour);
    return colour;
  }

  /** The radius of an NPC. */
  get radius() {
    return Math.min(Math.max((this.camera.scale * SPACING) / 11, 2.4), 6.5);
  }

  /** @param {Actor} actor */
  pixelOf(actor) {
    const [{ x, y }, width] = [this.camera.toScreen(actor), WIDTH * this.radius];
    return { x: x + actor.offset.x * width, y: y + actor.offset.y * width };
  }

  /** @param {number | null} id */
  #pixelOfSector(id) {
    const sector = id === null ? undefined : this.cast.sectors.get(id);
    return sector && this.camera.toScreen(sector);
  }

  /** @param {CanvasRenderingContext2D} pen */
  #clear(pen) {
    const { width, height } = this.camera;
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (pen.canvas.width !== across || pen.canvas.height !== down)
      [pen.canvas.width, pen.canvas.height] = [across, down];
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
  }

  paintGround() {
    const { ground: pen, camera } = this;
    const room = camera.scale * SPACING;
    this.#clear(pen);
    pen.save();
    const origin = camera.toScreen({ x: 0, y: 0 });
    pen.transform(camera.scale, 0, 0, camera.scale, origin.x, origin.y);
    // No wider than a pixel of the screen, which is by far the quickest kind of line to draw.
    pen.lineWidth = 0.99 / camera.scale / devicePixelRatio;
    if (this.cast.sectors.size < 200) pen.lineWidth = 1.3 / camera.scale;
    pen.strokeStyle = this.#colour("warp");
    pen.globalAlpha = this.#opacity * Math.min(1, 0.35 + room / 80);
    pen.stroke(this.#warps);
    if (room > ROOM_FOR_A_LABEL / 2) pen.stroke(this.#arrows);
    pen.restore();

    const radius = Math.min(Math.max(room / 18, 1), 5);
    const labels = new Labels(pen, this.#colour("map"), `500 11px ${FONT}`, "center");
    for (const sector of this.cast.sectors.values()) {
      const pixel = camera.toScreen(sector);
      if (!camera.shows(pixel)) continue;
      pen.fillStyle = this.#colour(sector.station ? "station" : "sector");
      if (sector.station || radius < 1.5) square(pen, pixel, radius);
      else disc(pen, pixel, radius);
      if (room < ROOM_FOR_A_LABEL) continue;
      const below = (this.cast.crowds.get(sector.id) ?? 0) * WIDTH * this.radius;
      const label = sector.name || sector.station;
      labels.write(
        label || String(sector.id),
        pixel.x,
        pixel.y + below + 20,
        this.#colour(label ? "dim" : "faint"),
      );
    }
  }

  /**
   * @param {Marks} marks
   * @param {Actor | Sector | undefined} hovered
   * @param {number} ms the time, by which fights throb
   */
  paintCast(marks, hovered, ms) {
    const { top: pen, radius } = this;
    this.#clear(pen);
    pen.lineCap = pen.lineJoin = "round";
    const inView = [...this.cast.actors.values()]
      .map((actor) => ({ actor, pixel: this.pixelOf(actor) }))
      .filter(({ pixel }) => this.camera.shows(pixel));
    const awake = inView.filter(({ actor }) => actor.place.state !== "resting");
    const chosen = this.cast.actors.get(marks.npc ?? "");
    const fights = awake
      .filter(({ actor }) => actor.place.state === "fighting")
      .map(({ actor }) => actor.place.sector);

    this.#paintSelection(marks, chosen);
    for (const sector of new Set([...marks.fights, ...fights])) this.#paintFight(sector, ms);
    for (const squad of this.cast.squads) this.#paintSquad(squad);
    for (const { actor, pixel } of inView) this.#paintActor(actor, pixel, awake.length <= GLOWING);

    const labels = new Labels(pen, this.#colour("map"), `600 11.5px ${FONT}`, "left");
    const name = (/** @type {Actor} */ actor, /** @type {string} */ colour) => {
      const { x, y } = this.pixelOf(actor);
      labels.write(
        actor.place.label ? `${actor.name} · ${actor.place.label}` : actor.name,
        x + radius + 6,
        y + 4,
        this.#colour(colour),
      );
    };
    if (hovered && "place" in hovered) name(hovered, "ink");
    else if (hovered) {
      const { x, y } = this.camera.toScreen(hovered);
      labels.write(hovered.name || `Sector ${hovered.id}`, x + 10, y - 10, this.#colour("ink"));
    }
    if (chosen) name(chosen, "ink");
    if (awake.length > NAMED || this.camera.width < 500) return;
    for (const { pixel } of awake) labels.avoid(pixel, radius);
    for (const { actor } of awake) name(actor, actor.tone);
  }

  /**
   * @param {Marks} marks
   * @param {Actor | undefined} chosen
   */
  #paintSelection({ sector, warps, trail }, chosen) {
    const pen = this.top;
    const centre = chosen ? this.pixelOf(chosen) : this.#pixelOfSector(sector);
    if (!centre) return;
    const pixels = (/** @type {number[]} */ ids) => ids.flatMap((id) => this.#pixelOfSector(id) ?? []);
    pen.strokeStyle = this.#colour(chosen?.tone ?? "accent");
    pen.lineWidth = 2;
    pen.globalAlpha = 0.7;
    for (const end of pixels(warps)) line(pen, [centre, end]);
    pen.setLineDash([1, 6]);
    // The page tells the trail a moment late, so the sectors that have been passed since are dropped.
    if (chosen)
      line(pen, [centre, ...pixels(trail.slice(trail.slice(0, 5).indexOf(chosen.place.sector) + 1))]);
    pen.setLineDash([]);
    pen.globalAlpha = 1;
    pen.strokeStyle = this.#colour("ink");
    ring(pen, centre, this.radius + 5);
  }

  /**
   * @param {number} sector
   * @param {number} ms
   */
  #paintFight(sector, ms) {
    const [pen, pixel] = [this.top, this.#pixelOfSector(sector)];
    if (!pixel) return;
    const [size, beat] = [10 + 2.2 * this.radius, (ms % 1400) / 1400];
    pen.fillStyle = pen.strokeStyle = this.#colour("bad");
    pen.lineWidth = 2;
    pen.globalAlpha = 0.18;
    disc(pen, pixel, size);
    pen.globalAlpha = 0.7 * (1 - beat);
    ring(pen, pixel, size * (1 + 0.8 * beat));
    pen.globalAlpha = 1;
    ring(pen, pixel, size);
  }

  /** @param {Actor[]} squad */
  #paintSquad(squad) {
    const [pen, pixels] = [this.top, squad.map((actor) => this.pixelOf(actor))];
    const mean = (/** @type {"x" | "y"} */ axis) =>
      pixels.reduce((sum, pixel) => sum + pixel[axis], 0) / pixels.length;
    const centre = { x: mean("x"), y: mean("y") };
    const reach = Math.max(...pixels.map(({ x, y }) => Math.hypot(x - centre.x, y - centre.y)));
    // One that is still gathering has no ring yet.
    if (reach > 10 * this.radius || !this.camera.shows(centre)) return;
    pen.strokeStyle = this.#colour(squad[0]?.tone ?? "ink");
    pen.lineWidth = this.radius < 4 ? 0.9 : 1.5;
    ring(pen, centre, reach + 1.7 * this.radius);
  }

  /**
   * @param {Actor} actor
   * @param {Point} pixel
   * @param {boolean} glows
   */
  #paintActor(actor, pixel, glows) {
    const { top: pen, radius, camera } = this;
    const { state } = actor.place;
    pen.fillStyle = pen.strokeStyle = this.#colour(state === "stranded" ? "warn" : actor.tone);
    if (state === "resting") {
      pen.globalAlpha = 0.55;
      pen.lineWidth = 1.2;
      ring(pen, pixel, radius * 0.6);
    } else if (state === "stranded") {
      warning(pen, pixel, radius + 5, this.#colour("map"));
    } else {
      const tail = {
        x: pixel.x + (actor.tail.x - actor.x) * camera.scale,
        y: pixel.y + (actor.tail.y - actor.y) * camera.scale,
      };
      pen.globalAlpha = 0.35;
      comet(pen, pixel, tail, radius);
      pen.globalAlpha = 0.16;
      if (glows) disc(pen, pixel, radius * 1.9);
      pen.globalAlpha = 1;
      disc(pen, pixel, radius);
      pen.strokeStyle = this.#colour(state === "responding" ? "bad" : "map");
      pen.lineWidth = state === "responding" ? 2 : 1;
      if (glows || state === "responding") ring(pen, pixel, radius + pen.lineWidth - 0.5);
    }
    pen.globalAlpha = 1;
  }
}
