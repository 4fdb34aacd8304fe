"""Mirrors a region, and reports an offence and a kill. It needs only grpcio and the protos."""

import argparse
import os
import random
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import grpc

from npc.v1.combat_pb2 import Death, Engagement
from npc.v1.combat_service_pb2 import ReportDeathRequest, RequestResponseRequest
from npc.v1.combat_service_pb2_grpc import CombatServiceStub
from npc.v1.event_service_pb2 import WatchEventsRequest, WatchEventsResponse
from npc.v1.event_service_pb2_grpc import EventServiceStub
from npc.v1.events_pb2 import EVENT_KIND_NPC_DELETED, Event
from npc.v1.npc_pb2 import Npc
from npc.v1.vocabulary_pb2 import DESTRUCTION_CAUSE_COMBAT

T = TypeVar("T")

TRANSIENT = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
}


def connect(address: str, ca_cert: Path | None = None, token: str | None = None) -> grpc.Channel:
    options = [
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.max_reconnect_backoff_ms", 2000),
        # Without pings, a stream would wait for ever on a server that vanished.
        ("grpc.keepalive_time_ms", 30_000),
        ("grpc.http2.max_pings_without_data", 0),
    ]
    if ca_cert is None:
        if token:
            raise ValueError("a token is sent only over TLS, which needs the authority's certificate")
        return grpc.insecure_channel(address, options)
    credentials = grpc.ssl_channel_credentials(ca_cert.read_bytes())
    if token:
        bearer = grpc.access_token_call_credentials(token)
        credentials = grpc.composite_channel_credentials(credentials, bearer)
    return grpc.secure_channel(address, credentials, options)


def back_off(failures: int) -> None:
    time.sleep(random.uniform(0.5, 1) * 0.1 * 2 ** min(failures, 5))


def retry(call: Callable[[], T], seconds: float = 60) -> T:
    """Safe for a write only if every attempt carries the same request_id."""
    deadline, failures = time.monotonic() + seconds, 0
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            if error.code() not in TRANSIENT or time.monotonic() > deadline:
                raise
        back_off(failures)
        failures += 1


def report_offence(channel: grpc.Channel, sector_id: int, faction_code: str, squad_size: int) -> Engagement:
    request = RequestResponseRequest(
        sector_id=sector_id, faction_code=faction_code, squad_size=squad_size, request_id=str(uuid.uuid4())
    )
    return retry(lambda: CombatServiceStub(channel).RequestResponse(request, timeout=10)).engagement


def report_kill(channel: grpc.Channel, npc_id: str) -> Death:
    request = ReportDeathRequest(
        npc_id=npc_id, destruction_cause=DESTRUCTION_CAUSE_COMBAT, request_id=str(uuid.uuid4())
    )
    return retry(lambda: CombatServiceStub(channel).ReportDeath(request, timeout=10)).death


class Mirror:
    """The NPCs of one region, by id. It is whole unless a snapshot is still arriving."""

    def __init__(self, region_id: str) -> None:
        self.region_id = region_id
        self.npcs: dict[str, Npc] = {}
        self.is_whole = False
        self.cursor = ""

    def follow(self, channel: grpc.Channel) -> Iterator[WatchEventsResponse]:
        """Yields each message once it is applied, and reconnects for as long as it takes."""
        failures = 0
        while True:
            request = WatchEventsRequest(
                region_ids=[self.region_id], cursor=self.cursor, snapshot=not self.cursor
            )
            stream = EventServiceStub(channel).WatchEvents(request)
            try:
                for message in stream:
                    self.take(message)
                    failures = 0
                    yield message
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.OUT_OF_RANGE:
                    self.cursor = ""
                elif error.code() not in TRANSIENT:
                    raise
            finally:
                stream.cancel()
            back_off(failures)
            failures += 1

    def take(self, message: WatchEventsResponse) -> None:
        if message.snapshot_begins:
            self.npcs, self.is_whole = {}, False
        self.npcs.update((npc.id, npc) for npc in message.snapshot)
        self.is_whole |= message.snapshot_ends
        for event in message.events:
            self.apply(event)
        self.cursor = message.cursor

    def apply(self, event: Event) -> None:
        if event.HasField("npc"):
            if event.kind == EVENT_KIND_NPC_DELETED or event.npc.home_region_id != self.region_id:
                self.npcs.pop(event.npc.id, None)
            else:
                self.npcs[event.npc.id] = event.npc
        elif event.HasField("movement"):
            npc, movement = self.npcs[event.npc_id], event.movement
            npc.current_activity, npc.activity_label = movement.current_activity, movement.activity_label
            npc.status = movement.status
            npc.current_sector_name = movement.current_sector_name
            npc.resting_sector_name = movement.resting_sector_name
            npc.ClearField("current_sector_id")
            npc.ClearField("resting_sector_id")
            npc.ClearField("travel")
            if event.HasField("sector_id"):
                npc.current_sector_id = event.sector_id
            if movement.HasField("resting_sector_id"):
                npc.resting_sector_id = movement.resting_sector_id
            if movement.HasField("travel"):
                npc.travel.CopyFrom(movement.travel)
            if movement.HasField("last_seen_at"):
                npc.last_seen_at.CopyFrom(movement.last_seen_at)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A token is read from NPC_TOKEN.")
    parser.add_argument("--addr", default=os.environ.get("NPC_ADDR", "127.0.0.1:50051"), help="the registry")
    parser.add_argument("--ca-cert", type=Path, help="uses TLS, trusting this authority")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("mirror", help="prints a region's news").add_argument("region_id")
    commands.add_parser("kill", help="reports a death").add_argument("npc_id")
    offence = commands.add_parser("offence", help="calls two NPCs to a sector")
    offence.add_argument("sector_id", type=int)
    offence.add_argument("faction_code")
    args = parser.parse_args()

    with connect(args.addr, args.ca_cert, os.environ.get("NPC_TOKEN")) as channel:
        if args.command == "offence":
            print(report_offence(channel, args.sector_id, args.faction_code, squad_size=2))
        elif args.command == "kill":
            print(report_kill(channel, args.npc_id))
        else:
            mirror = Mirror(args.region_id)
            for message in mirror.follow(channel):
                if message.snapshot_ends:
                    print(f"mirroring {len(mirror.npcs)} NPCs", flush=True)
                for event in message.events:
                    if event.headline:
                        print(event.headline, flush=True)


if __name__ == "__main__":
    try:
        main()
    except grpc.RpcError as failure:
        sys.exit(f"{failure.code().name}: {failure.details()}")
    except (OSError, ValueError) as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        pass
