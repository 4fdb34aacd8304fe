// Runs the example against `npcctl dev`. Start it with ./check.

import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, promisify } from "node:util";
import { toJson } from "@bufbuild/protobuf";
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { type Npc, NpcSchema } from "../gen/npc/v1/npc_pb.js";
import { Game } from "./game.ts";
import { Mirror } from "./mirror.ts";
import { connect, type Registry, read } from "./registry.ts";

const NPCCTL = join(process.env.NPC_BIN ?? assert.fail("NPC_BIN names the folder of npcctl"), "npcctl");
// Neither the developer's database nor their token belongs in a test.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^(DATABASE_URL|NPC_(?!PG_BIN))/.test(key)),
);

/** Six sectors in a line. Ada walks from 1 to 6 at 01:00, and Brand stands guard in 4. */
const WORLD = {
  kind: "region",
  name: "lane",
  sectors: [1, 2, 3, 4, 5, 6].map((id) => ({
    sector_id: id,
    warps: [id - 1, id + 1].filter((to) => to >= 1 && to <= 6),
  })),
  npcs: [
    person("Ada", "CIVILIAN", 1, [block("00:00", "01:00", "dine", 1), block("01:00", "05:00", "train", 6)]),
    person("Brand", "LAW_ENFORCEMENT", 4, [block("00:00", "24:00", "work_station", 4)]),
  ],
};

function person(name: string, archetype: string, home: number, blocks: object[]) {
  return { name, faction_code: "lane", archetype, home_sector_id: home, daily_schedule: { blocks } };
}

function block(start: string, end: string, activity: string, sector: number) {
  const place = { location_type: "sector", location_ref: { sector_id: sector } };
  return { start_minute: start, end_minute: end, activity, ...place };
}

const folder = mkdtempSync(join(tmpdir(), "npc-typescript-"));
const children = new Set<ChildProcess>();
let [address, gameUrl, regionId, ada, brand] = ["127.0.0.1:0", "", "", "", ""];
let dev: ChildProcess;
let registry: Registry;

/** Starts a program, and waits for the line that says where it serves. */
async function start(program: string, args: string[], ready: RegExp): Promise<[ChildProcess, string]> {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  children.add(child);
  for await (const line of createInterface(child.stdout)) {
    const place = ready.exec(line)?.[1];
    if (place) return [child, place];
  }
  throw new Error(`${program} ended before it served`);
}

async function stop(child: ChildProcess): Promise<void> {
  children.delete(child);
  if (child.kill()) await once(child, "exit");
}

async function startRegistry(): Promise<void> {
  const flags = [
    `--data-dir=${folder}/data`,
    `--listen=${address}`,
    "--clock=manual",
    "--start=2030-01-07",
    "--empty",
  ];
  [dev, address] = await start(NPCCTL, ["dev", ...flags], /^ready \S+ (\S+)/);
}

const npcctl = (...args: string[]) => promisify(execFile)(NPCCTL, [`--addr=${address}`, ...args], { env });
const advance = (time: string) => npcctl("clock", "advance", time);
const everyone = async () => (await read(registry.npcs.listNpcs, { regionId })).npcs;

async function play(method: string, path: string): Promise<unknown> {
  return (await fetch(gameUrl + path, { method })).json();
}

/** A mirror is a moment behind the registry. */
async function eventually(actual: () => unknown, expected: unknown): Promise<void> {
  for (let tries = 0; tries < 1200 && !isDeepStrictEqual(await actual(), expected); tries++) await sleep(50);
  assert.deepEqual(await actual(), expected);
}

const sees = (sector: number, expected: object[]) =>
  eventually(() => play("GET", `/look?sector=${sector}`), expected);

before(async () => {
  // As root, PostgreSQL runs as another user.
  chmodSync(folder, 0o755);
  await startRegistry();
  writeFileSync(join(folder, "lane.json"), JSON.stringify(WORLD));
  await npcctl("apply", "-f", join(folder, "lane.json"));
  registry = connect(`http://${address}`);
  regionId = (await read(registry.world.getRegion, { name: "lane" })).region?.id ?? "";
  const ids = new Map((await everyone()).map(({ name, id }) => [name, id]));
  [ada, brand] = [ids.get("Ada") ?? "", ids.get("Brand") ?? ""];
  const args = [
    join(import.meta.dirname, "main.ts"),
    `--registry=http://${address}`,
    "--region=lane",
    "--port=0",
  ];
  [, gameUrl] = await start(process.execPath, args, /^serving 2 NPCs at (\S+)/);
});

after(async () => {
  await Promise.all([...children].map(stop));
  rmSync(folder, { recursive: true });
});

// The tests tell one story, in order.

test("a player sees who is coming, and each next hop", async () => {
  await advance("30m");
  assert.deepEqual(await play("GET", "/arrivals?sector=3"), [
    { name: "Ada", at: "2030-01-07T01:02:00.000Z" },
  ]);
  await advance("31m");
  await sees(2, [
    { id: ada, name: "Ada", doing: "COMMUTE", nextSector: 3, nextHopAt: "2030-01-07T01:02:00.000Z" },
  ]);
});

test("an NPC stands to talk, remembers, and goes on", async () => {
  assert.deepEqual(await play("POST", `/talk?npc=${ada}&player=Kit`), { says: "Well met, stranger." });
  assert.deepEqual(await play("POST", `/talk?npc=${ada}&player=Kit`), { says: "Welcome back, Kit." });
  await advance("2m");
  assert.equal((await read(registry.npcs.getNpc, { id: ada })).npc?.currentSectorId, 2);
  await advance("10m");
  await sees(6, [{ id: ada, name: "Ada", doing: "TRAIN" }]);
});

test("an escort stays with the player until it is dismissed", async () => {
  assert.deepEqual(await play("POST", `/escort?npc=${ada}&sector=5`), {});
  await advance("5m");
  await sees(5, [{ id: ada, name: "Ada", doing: "TRAIN" }]);
  await play("POST", `/dismiss?npc=${ada}`);
  await advance("1m");
  await sees(6, [{ id: ada, name: "Ada", doing: "TRAIN" }]);
});

test("a write whose answer is lost takes effect once, and the same officer gives chase", async () => {
  let tries = 0;
  const loseFirstAnswer: Interceptor = (next) => async (request) => {
    const response = await next(request);
    if (++tries === 1) throw new ConnectError("the answer was lost", Code.Unavailable);
    return response;
  };
  const game = new Game(connect(`http://${address}`, [loseFirstAnswer]), new Mirror(regionId));
  const { chase, pursuers } = await game.offend(3, "lane");
  const { engagements } = await read(registry.combat.listEngagements, {});
  assert.deepEqual([tries, pursuers, engagements.map(({ id }) => id)], [2, [brand], [chase]]);
  await play("POST", `/flee?chase=${chase}&sector=1`);
  await advance("3m");
  await sees(1, [{ id: brand, name: "Brand", doing: "ENGAGED" }]);
});

test("a refusal reaches the player with its reason and field", async () => {
  assert.deepEqual(await play("POST", "/talk?npc=nobody&player=Kit"), {
    error: "INVALID_INPUT",
    fields: ["id"],
  });
  assert.deepEqual(await play("POST", `/escort?npc=${brand}&sector=2`), { error: "NPC_ENGAGED", fields: [] });
  assert.deepEqual(await play("GET", "/look?sector=x"), { error: "sector is missing or malformed" });
});

test("a mirror outlives a lost cursor and a restart of the registry", async (context) => {
  const mirror = new Mirror(regionId);
  mirror.cursor = "a cursor that the log does not hold";
  const following = mirror.follow(registry, context.signal);
  const whole = (npcs: Iterable<Npc>) => new Map([...npcs].map((npc) => [npc.id, toJson(NpcSchema, npc)]));
  const agrees = async () =>
    Promise.race([following, eventually(() => whole(mirror.npcs.values()), whole(await everyone()))]);
  await agrees();
  await stop(dev);
  await startRegistry();
  for (const time of ["3h40m", "3m", "1h"]) {
    await advance(time);
    await agrees();
  }
  await sees(4, [{ id: brand, name: "Brand", doing: "WORK_STATION" }]);
});
