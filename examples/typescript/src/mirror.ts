// A copy of one region's NPCs, kept from the event stream, so that showing a sector costs no call.

import { Code, ConnectError } from "@connectrpc/connect";
import type { WatchEventsResponse } from "../gen/npc/v1/event_service_pb.js";
import { type Event, EventKind } from "../gen/npc/v1/events_pb.js";
import type { Npc } from "../gen/npc/v1/npc_pb.js";
import { backOff, isTransient, type Registry } from "./registry.ts";

export class Mirror {
  readonly regionId: string;
  readonly npcs = new Map<string, Npc>();
  /** False while a snapshot is arriving. */
  isWhole = false;
  cursor = "";

  constructor(regionId: string) {
    this.regionId = regionId;
  }

  /** Keeps up until it is stopped, and reconnects for as long as it takes. */
  async follow(registry: Registry, stop: AbortSignal): Promise<void> {
    for (let failures = 0; !stop.aborted; failures++) {
      const request = { regionIds: [this.regionId], cursor: this.cursor, snapshot: !this.cursor };
      try {
        for await (const message of registry.events.watchEvents(request, { signal: stop })) {
          this.take(message);
          failures = 0;
        }
      } catch (error) {
        if (stop.aborted) return;
        // The log no longer holds the cursor, so the next try asks for a snapshot.
        if (error instanceof ConnectError && error.code === Code.OutOfRange) this.cursor = "";
        else if (!isTransient(error)) throw error;
      }
      await backOff(failures);
    }
  }

  private take(message: WatchEventsResponse): void {
    if (message.snapshotBegins) {
      this.npcs.clear();
      this.isWhole = false;
    }
    for (const npc of message.snapshot) this.npcs.set(npc.id, npc);
    this.isWhole ||= message.snapshotEnds;
    for (const event of message.events) this.apply(event);
    this.cursor = message.cursor;
  }

  private apply({ kind, npcId, npc, movement, sectorId }: Event): void {
    const known = this.npcs.get(npcId);
    if (npc && (kind === EventKind.NPC_DELETED || npc.homeRegionId !== this.regionId)) {
      this.npcs.delete(npcId);
    } else if (npc) {
      this.npcs.set(npcId, npc);
    } else if (movement && known) {
      // A field that a movement lacks has become unset, so each is named.
      this.npcs.set(npcId, {
        ...known,
        currentSectorId: sectorId,
        currentSectorName: movement.currentSectorName,
        restingSectorId: movement.restingSectorId,
        restingSectorName: movement.restingSectorName,
        currentActivity: movement.currentActivity,
        activityLabel: movement.activityLabel,
        status: movement.status,
        lastSeenAt: movement.lastSeenAt,
        travel: movement.travel,
      });
    }
  }
}
