// What the server sends. `src/live.rs` and `src/feed.rs` have the other side.

interface Sector {
  id: number;
  x: number;
  y: number;
  /** Empty if it has none. */
  name: string;
  /** The name of a station in it, or empty. */
  station: string;
}

interface Chart {
  size: [number, number];
  /** SVG path data. */
  warps: string;
  arrows: string;
  opacity: number;
  sectors: Sector[];
}

interface Who {
  name: string;
  tone: string;
  calling: string;
}

interface Place {
  sector: number;
  state: "resting" | "stranded" | "fighting" | "responding" | "patrolling" | "about";
  /** The game's own word for what it does, or empty. */
  label: string;
  /** The coming hop, which begins after `wait` and then lasts `takes`, in world milliseconds. */
  hop?: { sector: number; wait: number; takes: number };
}

interface Update {
  begins: boolean;
  changes: { id: string; who?: Who; place?: Place }[];
  undrawn: number;
}

// What the map keeps.

interface Point {
  x: number;
  y: number;
}

/** An NPC on the map. `x` and `y` are where it is drawn, in the chart's units. */
interface Actor extends Who, Point {
  id: string;
  place: Place;
  /** World milliseconds since `place` came. */
  elapsed: number;
  /** The end of its trail, which follows it. */
  tail: Point;
  /** How far it is drawn from its place, in its own widths, so that those in one sector do not hide each other. */
  offset: Point;
  /** The offset that it is making for. */
  berth: Point;
}

/** What the page asks the map to mark. */
interface Marks {
  npc: string | null;
  sector: number | null;
  /** Where the chosen sector's warps lead. */
  warps: number[];
  /** The sectors that the chosen NPC will pass. */
  trail: number[];
  fights: number[];
}

/** The part of `vendor/idiomorph.min.js` that is used. */
declare const Idiomorph: {
  morph(
    old: Element,
    fresh: Node | Node[],
    options: {
      morphStyle: "innerHTML";
      callbacks: {
        beforeNodeMorphed(old: Node): boolean;
        beforeAttributeUpdated(name: string): boolean;
      };
    },
  ): void;
};
