// Which part of the chart is on the screen, and the gestures and keys that change it.

/** The chart has about this many of its units between sectors. */
export const SPACING = 100;
const MARGIN = { x: 44, y: 84 };
const CLOSEST = 12;
const KEY_STEP = 80;
const KEY_ZOOM = 1.5;
/** A pointer that moves fewer pixels than this is clicking. */
const SLIP = 5;

export class Camera {
  /** The point of the chart in the middle of the screen. */
  x = 0;
  y = 0;
  /** Pixels to a unit of the chart. */
  scale = 1;
  width = 1;
  height = 1;
  /** The user has not moved it since it showed the whole chart. */
  isFitted = true;
  /** @type {[number, number]} */
  size = [1, 1];

  fit() {
    [this.x, this.y] = [this.size[0] / 2, this.size[1] / 2];
    this.scale = this.#wholeScale();
    this.isFitted = true;
  }

  #wholeScale() {
    const across = Math.max(this.width - 2 * MARGIN.x, 1) / Math.max(this.size[0], SPACING);
    return Math.min(across, Math.max(this.height - 2 * MARGIN.y, 1) / Math.max(this.size[1], SPACING));
  }

  /** @param {Point} point */
  toScreen({ x, y }) {
    return { x: (x - this.x) * this.scale + this.width / 2, y: (y - this.y) * this.scale + this.height / 2 };
  }

  /** @param {Point} pixel */
  shows({ x, y }, margin = 40) {
    return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin;
  }

  /**
   * Moves the view by some pixels. Its middle stays on the chart.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.x = Math.min(Math.max(this.x + right / this.scale, 0), this.size[0]);
    this.y = Math.min(Math.max(this.y + down / this.scale, 0), this.size[1]);
    this.isFitted = false;
  }

  /**
   * @param {number} factor
   * @param {Point} pixel the point that stays where it is
   */
  zoom(factor, pixel = { x: this.width / 2, y: this.height / 2 }) {
    const before = this.scale;
    this.scale = Math.min(Math.max(before * factor, this.#wholeScale() / 2), CLOSEST);
    const growth = this.scale / before - 1;
    this.pan((pixel.x - this.width / 2) * growth, (pixel.y - this.height / 2) * growth);
  }

  /**
   * Goes to a point, unless it can be made out already.
   * @param {Point} point
   */
  reveal(point) {
    const legible = 0.5;
    if (this.scale >= legible && this.shows(this.toScreen(point), -40)) return;
    [this.x, this.y, this.isFitted] = [point.x, point.y, false];
    this.scale = Math.max(this.scale, legible * 2);
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it means something here
   */
  press(key) {
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.pan(-KEY_STEP, 0),
      ArrowRight: () => this.pan(KEY_STEP, 0),
      ArrowUp: () => this.pan(0, -KEY_STEP),
      ArrowDown: () => this.pan(0, KEY_STEP),
      "+": () => this.zoom(KEY_ZOOM),
      "=": () => this.zoom(KEY_ZOOM),
      "-": () => this.zoom(1 / KEY_ZOOM),
      0: () => this.fit(),
    };
    keys[key]?.();
    return key in keys;
  }

  /**
   * Lets the user drag, pinch, scroll and press keys on the canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {(pixel: Point) => void} onClick
   */
  attach(canvas, onClick) {
    /** @type {Map<number, Point>} */
    const fingers = new Map();
    let travelled = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, pixelOf(event));
      travelled = fingers.size > 1 ? SLIP : 0;
    });
    canvas.addEventListener("pointermove", (event) => {
      const [before, now] = [fingers.get(event.pointerId), pixelOf(event)];
      if (!before) return;
      const other = [...fingers.values()].find((finger) => finger !== before);
      fingers.set(event.pointerId, now);
      travelled += distance(before, now);
      if (other) this.zoom(distance(now, other) / Math.max(distance(before, other), 1), other);
      else this.pan(before.x - now.x, before.y - now.y);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (fingers.delete(event.pointerId) && travelled < SLIP) onClick(pixelOf(event));
    });
    canvas.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), pixelOf(event));
    });
    canvas.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) event.preventDefault();
    });
  }
}

/** @param {MouseEvent} event */
export function pixelOf(event) {
  return { x: event.offsetX, y: event.offsetY };
}

/**
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
