// The NPCs on the map: where each is, and how it glides there.

/** How long, in milliseconds, an NPC takes to close most of a gap, and its trail to follow. */
const EASE_MS = 220;
const TAIL_MS = 380;
const GOLDEN_ANGLE = 2.399963;
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

export class Cast {
  /** @type {Map<string, Actor>} */
  actors = new Map();
  /** @type {Map<number, Sector>} */
  sectors = new Map();
  /**
   * Those who patrol together, two or more.
   * @type {Actor[][]}
   */
  squads = [];
  undrawn = 0;
  /**
   * How far the crowd in a sector reaches below it, in an NPC's widths.
   * @type {Map<number, number>}
   */
  crowds = new Map();

  /** @param {Update} update */
  take({ begins, changes, undrawn }) {
    if (begins) this.actors.clear();
    this.undrawn = undrawn;
    for (const { id, who, place } of changes) {
      const known = this.actors.get(id);
      if (!place) this.actors.delete(id);
      else if (known) Object.assign(known, who, { place, elapsed: 0 });
      else if (who) this.actors.set(id, this.#enter(id, who, place));
    }
    this.#regroup();
  }

  /**
   * @param {string} id
   * @param {Who} who
   * @param {Place} place
   * @returns {Actor}
   */
  #enter(id, who, place) {
    const { x, y } = this.#goal(place, 0);
    return {
      id,
      ...who,
      place,
      elapsed: 0,
      x,
      y,
      tail: { x, y },
      offset: { x: 0, y: 0 },
      berth: { x: 0, y: 0 },
    };
  }

  /** Spreads those who share a sector like a sunflower's seeds, and finds the squads. */
  #regroup() {
    const everyone = [...this.actors.values()];
    this.crowds.clear();
    for (const [sector, crowd] of Map.groupBy(everyone, (actor) => actor.place.sector)) {
      crowd.sort((a, b) => Number(a.place.state === "resting") - Number(b.place.state === "resting"));
      // One who rests is drawn beside its sector, whose dot would hide it.
      const isAlone = crowd.length === 1 && crowd[0]?.place.state !== "resting";
      const spread = Math.min(1, 5 / Math.sqrt(crowd.length));
      crowd.forEach((actor, index) => {
        const radius = isAlone ? 0 : spread * Math.sqrt(index + 0.5);
        actor.berth = {
          x: radius * Math.cos(index * GOLDEN_ANGLE),
          y: radius * Math.sin(index * GOLDEN_ANGLE),
        };
      });
      this.crowds.set(
        sector,
        crowd.reduce((lowest, actor) => Math.max(lowest, actor.berth.y), 0),
      );
    }
    const patrols = everyone.filter((actor) => actor.place.state === "patrolling");
    const groups = Map.groupBy(
      patrols,
      ({ place, calling }) => `${place.sector} ${place.hop?.sector} ${calling}`,
    );
    this.squads = [...groups.values()].filter((squad) => squad.length > 1);
  }

  /**
   * Where an NPC should be by now: in its sector, or some way along the warp that it is taking.
   * @param {Place} place
   * @param {number} elapsed
   * @returns {Point}
   */
  #goal({ sector, hop }, elapsed) {
    const from = this.sectors.get(sector) ?? { x: 0, y: 0 };
    const to = hop && this.sectors.get(hop.sector);
    if (!hop || !to || STILL.matches) return from;
    const part = Math.min(Math.max((elapsed - hop.wait) / hop.takes, 0), 1);
    return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
  }

  /**
   * @param {number} ms wall time since the last frame
   * @param {number} rate world time to wall time
   * @returns {boolean} whether anyone is on the move
   */
  glide(ms, rate) {
    let gaps = 0;
    const ease = STILL.matches ? 1 : 1 - Math.exp(-ms / EASE_MS);
    const follow = STILL.matches ? 1 : 1 - Math.exp(-ms / TAIL_MS);
    for (const actor of this.actors.values()) {
      actor.elapsed += ms * rate;
      gaps += approach(actor, this.#goal(actor.place, actor.elapsed), ease);
      gaps += approach(actor.tail, actor, follow);
      gaps += approach(actor.offset, actor.berth, ease);
    }
    return gaps > 0.01;
  }

  /** In words, for whoever cannot see the map too. */
  census() {
    const states = Map.groupBy(this.actors.values(), (actor) => actor.place.state);
    /** @param {Place["state"]} state */
    const count = (state) => states.get(state)?.length ?? 0;
    /** @type {[number, string][]} */
    const parts = [
      [this.actors.size - count("resting"), "about"],
      [count("resting"), "resting"],
      [this.squads.length, this.squads.length === 1 ? "squad" : "squads"],
      [count("fighting"), "fighting"],
      [count("responding"), "responding"],
      [count("stranded"), "stranded"],
      [this.undrawn, "more are not drawn"],
    ];
    const words = parts
      .filter(([number]) => number > 0)
      .map(([number, word]) => `${number.toLocaleString("en")} ${word}`);
    return words.join(" · ") || "Nobody lives here.";
  }
}

/**
 * @param {Point} point
 * @param {Point} goal
 * @param {number} part
 * @returns {number} the gap that there was
 */
function approach(point, goal, part) {
  const [right, down] = [goal.x - point.x, goal.y - point.y];
  point.x += right * part;
  point.y += down * part;
  return Math.abs(right) + Math.abs(down);
}
