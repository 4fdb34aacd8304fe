"""Runs the example against `npcctl dev`. Start it with ./check."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

from client import Mirror, connect, report_kill, report_offence, retry
from npc.v1.combat_service_pb2 import ListDeathsRequest, ListEngagementsRequest
from npc.v1.combat_service_pb2_grpc import CombatServiceStub
from npc.v1.event_service_pb2 import WatchEventsResponse
from npc.v1.npc_pb2 import Npc
from npc.v1.npc_service_pb2 import CreateNpcRequest, DeleteNpcRequest, ListNpcsRequest, ReassignNpcRequest
from npc.v1.npc_service_pb2_grpc import NpcServiceStub
from npc.v1.vocabulary_pb2 import NPC_ARCHETYPE_LAW_ENFORCEMENT, NPC_STATUS_ON_DUTY

NPCCTL = Path(os.environ["NPC_BIN"]) / "npcctl"
# Neither the developer's database nor their token belongs in a test.
ENV = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "NPC_TOKEN", "NPC_CA_CERT")}


def run(*command: str | Path) -> str:
    done = subprocess.run(command, env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Server:
    def __init__(self, data: Path, address: str = "127.0.0.1:0") -> None:
        flags = [
            f"--data-dir={data}",
            f"--listen={address}",
            "--clock=manual",
            "--start=2030-01-07",
            "--seed=7",
        ]
        self.process = subprocess.Popen([NPCCTL, "dev", *flags], env=ENV, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.address: str = next(line for line in self.process.stdout if line.startswith("ready")).split()[2]

    def advance(self, time: str) -> None:
        run(NPCCTL, f"--addr={self.address}", "clock", "advance", time)

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate()


class LostReply(grpc.RpcError):
    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.UNAVAILABLE


class LoseEveryOtherReply(grpc.UnaryUnaryClientInterceptor):
    calls = 0

    def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:  # noqa: ANN401
        reply = continuation(client_call_details, request)
        reply.result()
        self.calls += 1
        if self.calls % 2:
            raise LostReply
        return reply


def time_out(*_: object) -> None:
    raise TimeoutError("the test took two minutes")


class Client(unittest.TestCase):
    def setUp(self) -> None:
        signal.signal(signal.SIGALRM, time_out)
        signal.alarm(120)
        self.addCleanup(signal.alarm, 0)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="npc-python-")))
        # As root, PostgreSQL runs as another user.
        self.folder.chmod(0o755)
        self.server = self.start("data")
        self.channel = self.enterContext(connect(self.server.address))
        self.officer = self.officers()[0]
        self.mirror = Mirror(self.officer.home_region_id)
        self.stream = self.mirror.follow(self.channel)

    def start(self, data: str, address: str = "127.0.0.1:0") -> Server:
        server = Server(self.folder / data, address)
        self.addCleanup(server.stop)
        return server

    def listed(self, request: ListNpcsRequest) -> Iterator[Npc]:
        while True:
            page = retry(lambda: NpcServiceStub(self.channel).ListNpcs(request))
            yield from page.npcs
            request.page_token = page.next_page_token
            if not request.page_token:
                return

    def officers(self) -> list[Npc]:
        request = ListNpcsRequest(archetype=NPC_ARCHETYPE_LAW_ENFORCEMENT, status=NPC_STATUS_ON_DUTY)
        found = [npc for npc in self.listed(request) if npc.roster_id and "captain" not in npc.role]
        return sorted(found, key=lambda npc: (npc.faction_code != "terran_federation", npc.name))

    def catch_up(self) -> list[WatchEventsResponse]:
        """Reads up to an NPC that is created to mark the end of the log, then compares with ListNpcs."""
        region, name = self.mirror.region_id, f"Marker {uuid.uuid4()}"
        marker = Npc(name=name, faction_code="x", home_region_id=region, archetype=self.officer.archetype)
        retry(lambda: NpcServiceStub(self.channel).CreateNpc(CreateNpcRequest(npc=marker)))
        messages = []
        while not (self.mirror.is_whole and any(npc.name == name for npc in self.mirror.npcs.values())):
            messages.append(next(self.stream))
        expected = {npc.id: npc for npc in self.listed(ListNpcsRequest(region_id=region))}
        self.assertEqual(self.mirror.npcs.keys(), expected.keys())
        for npc in expected.values():
            self.assertEqual(self.mirror.npcs[npc.id], npc)
        return messages

    def test_the_mirror_follows_moves_fights_deaths_departures_and_deletions(self) -> None:
        self.catch_up()
        engagement = report_offence(
            self.channel, self.officer.current_sector_id, self.officer.faction_code, 1
        )
        report_kill(self.channel, engagement.npc_ids[0])
        self.catch_up()
        self.server.advance("9h")
        self.assertTrue(any(e.HasField("movement") for message in self.catch_up() for e in message.events))

        kin = [npc for npc in self.officers() if npc.faction_code == self.officer.faction_code]
        leaver = next(npc for npc in kin if npc.id in self.mirror.npcs)
        elsewhere = next(npc for npc in kin if npc.id not in self.mirror.npcs)
        deleted = next(npc for npc in self.mirror.npcs.values() if npc.name.startswith("Marker"))
        npcs = NpcServiceStub(self.channel)
        npcs.ReassignNpc(ReassignNpcRequest(npc_id=leaver.id, roster_id=elsewhere.roster_id))
        npcs.DeleteNpc(DeleteNpcRequest(id=deleted.id))
        self.server.advance("1d")
        self.catch_up()
        self.assertFalse({leaver.id, deleted.id} & self.mirror.npcs.keys())

    def test_the_mirror_follows_a_talk_an_escort_a_chase_and_data(self) -> None:
        self.catch_up()
        npcctl, npc = [str(NPCCTL), f"--addr={self.server.address}"], self.officer
        run(*npcctl, "hold", npc.id, "--for=3m", "--label=talking")
        run(*npcctl, "move", str(npc.home_sector_id + 2), npc.id)
        run(*npcctl, "data", npc.id, '{"hp": 42}')
        self.catch_up()
        held = self.mirror.npcs[npc.id]
        self.assertEqual((held.activity_label, held.data["hp"]), ("talking", 42))
        self.server.advance("3m")
        engagement = report_offence(self.channel, npc.home_sector_id + 2, npc.faction_code, 1)
        run(*npcctl, "chase", engagement.id, str(npc.home_sector_id + 3))
        self.catch_up()
        chaser = engagement.npc_ids[0]
        self.assertEqual(self.mirror.npcs[chaser].travel.destination_sector_id, npc.home_sector_id + 3)
        self.server.advance("2m")
        self.catch_up()
        self.assertFalse(self.mirror.npcs[chaser].HasField("travel"))

    def test_after_a_restart_the_mirror_resumes_and_a_kill_goes_through(self) -> None:
        self.catch_up()
        self.server.stop()
        with ThreadPoolExecutor() as pool:
            kill = pool.submit(report_kill, self.channel, self.officer.id)
            # The world goes on at an address that the mirror does not know.
            meanwhile = self.start("data")
            meanwhile.advance("10m")
            meanwhile.stop()
            self.assertFalse(kill.done())
            self.start("data", self.server.address)
            self.assertEqual(kill.result().npc_id, self.officer.id)
        messages = self.catch_up()
        self.assertFalse(any(message.snapshot_begins for message in messages))
        events = [event for message in messages for event in message.events]
        self.assertTrue(any(event.HasField("movement") for event in events))
        self.assertEqual([e.sequence for e in events], sorted({e.sequence for e in events}))

    def test_after_a_restore_the_mirror_starts_again(self) -> None:
        self.server.stop()
        run("cp", "-a", self.folder / "data", self.folder / "backup")
        server = self.start("data", self.server.address)
        server.advance("1h")
        self.catch_up()
        server.stop()
        self.start("backup", self.server.address)
        self.assertTrue(any(message.snapshot_begins for message in self.catch_up()))

    def test_a_write_whose_reply_is_lost_happens_once(self) -> None:
        loser = LoseEveryOtherReply()
        lossy = grpc.intercept_channel(self.channel, loser)
        engagement = report_offence(lossy, self.officer.current_sector_id, self.officer.faction_code, 1)
        death = report_kill(lossy, self.officer.id)
        self.assertEqual(loser.calls, 4)
        combat = CombatServiceStub(self.channel)
        engagements = combat.ListEngagements(ListEngagementsRequest()).engagements
        self.assertEqual([found.id for found in engagements], [engagement.id])
        self.assertEqual(list(combat.ListDeaths(ListDeathsRequest()).deaths), [death])

    def test_the_command_line(self) -> None:
        client, npc = [sys.executable, "client.py", f"--addr={self.server.address}"], self.officer
        command = [*client, "mirror", npc.home_region_id]
        with subprocess.Popen(command, env=ENV, stdout=subprocess.PIPE, text=True) as mirror:
            try:
                assert mirror.stdout
                self.assertRegex(mirror.stdout.readline(), r"^mirroring [1-9]\d* NPCs")
                self.assertIn(npc.id, run(*client, "kill", npc.id))
                self.assertIn(npc.name, mirror.stdout.readline())
            finally:
                mirror.terminate()
        self.assertIn("state: ", run(*client, "offence", str(npc.current_sector_id), npc.faction_code))
        with self.assertRaisesRegex(AssertionError, "^FAILED_PRECONDITION"):
            run(*client, "kill", npc.id)


class Sources(unittest.TestCase):
    def test_ruff(self) -> None:
        run("ruff", "check", "--no-cache", "client.py", "test_client.py")
        run("ruff", "format", "--no-cache", "--diff", "client.py", "test_client.py")

    def test_mypy(self) -> None:
        run("mypy", "--strict", "--follow-imports=silent", "client.py", "test_client.py")


if __name__ == "__main__":
    result = unittest.main(exit=False, verbosity=2).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    sys.exit(not result.wasSuccessful())
