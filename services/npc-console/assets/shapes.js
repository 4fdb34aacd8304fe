// The shapes and the lettering that the map is drawn with.

const TURN = 2 * Math.PI;

/** Writes labels, but for those that would cover an earlier one. */
export class Labels {
  /** @type {{left: number, right: number, y: number}[]} */
  #written = [];

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {string} outline
   * @param {string} font
   * @param {"left" | "center"} align
   */
  constructor(pen, outline, font, align) {
    this.pen = Object.assign(pen, {
      font,
      textAlign: align,
      strokeStyle: outline,
      lineWidth: 3.5,
      lineJoin: "round",
    });
  }

  /**
   * Keeps later labels off a dot.
   * @param {Point} centre
   * @param {number} radius
   */
  avoid({ x, y }, radius) {
    this.#written.push({ left: x - radius, right: x + radius, y: y + 4 });
  }

  /**
   * @param {string} whole
   * @param {number} x
   * @param {number} y
   * @param {string} colour
   */
  write(whole, x, y, colour) {
    const text = whole.length > 44 ? `${whole.slice(0, 43)}…` : whole;
    const { width } = this.pen.measureText(text);
    const left = this.pen.textAlign === "left" ? x : x - width / 2;
    if (
      this.#written.some(
        (other) => Math.abs(other.y - y) < 13 && other.left < left + width + 4 && left < other.right + 4,
      )
    )
      return;
    this.#written.push({ left, right: left + width, y });
    this.pen.fillStyle = colour;
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

/** @typedef {(pen: CanvasRenderingContext2D, centre: Point, radius: number) => void} Shape */

/** @type {Shape} */
export const disc = (pen, { x, y }, radius) => {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  pen.fill();
};

/** @type {Shape} */
export const ring = (pen, { x, y }, radius) => {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  pen.stroke();
};

/** @type {Shape} */
export const square = (pen, { x, y }, radius) => pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);

/** @type {(pen: CanvasRenderingContext2D, points: Point[]) => void} */
export const line = (pen, points) => {
  pen.beginPath();
  for (const { x, y } of points) pen.lineTo(x, y);
  pen.stroke();
};

/** @type {(pen: CanvasRenderingContext2D, head: Point, tail: Point, radius: number) => void} */
export const comet = (pen, head, tail, radius) => {
  const length = Math.hypot(tail.x - head.x, tail.y - head.y);
  if (length <= radius) return;
  const side = { x: ((tail.y - head.y) * radius) / length, y: ((head.x - tail.x) * radius) / length };
  pen.beginPath();
  pen.moveTo(tail.x, tail.y);
  pen.lineTo(head.x + side.x, head.y + side.y);
  pen.lineTo(head.x - side.x, head.y - side.y);
  pen.fill();
};

/** @type {(pen: CanvasRenderingContext2D, centre: Point, size: number, ink: string) => void} */
export const warning = (pen, { x, y }, size, ink) => {
  pen.beginPath();
  pen.moveTo(x, y - size);
  pen.lineTo(x + size, y + size * 0.75);
  pen.lineTo(x - size, y + size * 0.75);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillRect(x - 1, y - size * 0.4, 2, size * 0.6);
  pen.fillRect(x - 1, y + size * 0.35, 2, 2);
};
