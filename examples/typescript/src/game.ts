// What players can do, each as a few calls to the registry.

import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { LocationType } from "../gen/npc/v1/schedule_pb.js";
import { NpcActivity } from "../gen/npc/v1/vocabulary_pb.js";
import type { Mirror } from "./mirror.ts";
import { type Registry, read, write } from "./registry.ts";

const minutes = (count: number) => ({ seconds: BigInt(count * 60) });
const iso = (time: Timestamp | undefined) => time && timestampDate(time).toISOString();

export class Game {
  private readonly registry: Registry;
  private readonly mirror: Mirror;

  constructor(registry: Registry, mirror: Mirror) {
    this.registry = registry;
    this.mirror = mirror;
  }

  /** Who is in a sector, and the next hop of each, for a client to animate. */
  look(sectorId: number) {
    const present = [...this.mirror.npcs.values()].filter((npc) => npc.currentSectorId === sectorId);
    return present.map(({ id, displayName, currentActivity, travel }) => ({
      id,
      name: displayName,
      doing: NpcActivity[currentActivity],
      nextSector: travel?.nextSectorId,
      nextHopAt: iso(travel?.nextHopAt),
    }));
  }

  /** Who will come into a sector within the hour, unless a player steps in. */
  async arrivals(sectorId: number) {
    const { moves } = await read(this.registry.npcs.forecast, { sectorId, duration: minutes(60) });
    const incoming = moves.filter((move) => move.sectorId === sectorId && move.fromSectorId !== sectorId);
    return incoming.map(({ npcId, at }) => ({ name: this.mirror.npcs.get(npcId)?.displayName, at: iso(at) }));
  }

  /** The NPC stands for three minutes, remembers the player, and then goes on with its day. */
  async talk(npcId: string, player: string) {
    const { npc } = await read(this.registry.npcs.getNpc, { id: npcId });
    const key = `met ${player}`;
    await this.hold(npcId, `talk with ${player}`, 3);
    // A patch changes only the keys that it has, so two players who talk at once are both remembered.
    await write(this.registry.npcs.patchNpcData, { npcId, patch: { [key]: true } });
    return { says: npc?.data?.[key] ? `Welcome back, ${player}.` : "Well met, stranger." };
  }

  /** The NPC comes along into a sector, and waits there for ten minutes. Call it for each hop. */
  async escort(npcId: string, sectorId: number) {
    await this.hold(npcId, "escort", 10);
    await write(this.registry.npcs.moveNpc, { npcIds: [npcId], sectorId });
  }

  async dismiss(npcId: string) {
    await write(this.registry.npcs.clearDirective, { npcId, key: "escort" });
  }

  /** The faction sends its nearest officer. */
  async offend(sectorId: number, factionCode: string) {
    const request = { sectorId, factionCode, squadSize: 1 };
    const { engagement } = await write(this.registry.combat.requestResponse, request);
    return { chase: engagement?.id, pursuers: engagement?.npcIds };
  }

  /** The offender runs, and the same squad follows. */
  async flee(engagementId: string, sectorId: number) {
    await write(this.registry.combat.moveEngagement, { engagementId, sectorId });
  }

  /** An order replaces only the one with its key, so the NPC's other orders are kept. */
  private hold(npcId: string, key: string, length: number) {
    const directive = { key, priority: 10, locationType: LocationType.HERE, duration: minutes(length) };
    return write(this.registry.npcs.setDirective, { npcId, directive });
  }
}
