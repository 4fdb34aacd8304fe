// A small game server for one region. A token is read from NPC_TOKEN.

import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Game } from "./game.ts";
import { serve } from "./http.ts";
import { Mirror } from "./mirror.ts";
import { bearer, connect, read } from "./registry.ts";

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      registry: { type: "string", default: "http://127.0.0.1:50051" },
      region: { type: "string", default: "frontier" },
      port: { type: "string", default: "8000" },
    },
  });
  const token = process.env.NPC_TOKEN;
  if (token && !values.registry.startsWith("https:")) throw new Error("a token is sent only over https");
  const registry = connect(values.registry, token ? [bearer(token)] : []);

  const { region } = await read(registry.world.getRegion, { name: values.region });
  const mirror = new Mirror(region?.id ?? "");
  const following = mirror.follow(registry, new AbortController().signal);
  while (!mirror.isWhole) await Promise.race([following, sleep(20)]);

  const server = serve(new Game(registry, mirror)).listen(Number(values.port), "127.0.0.1");
  await once(server, "listening");
  console.log(
    `serving ${mirror.npcs.size} NPCs at http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  );
  await following;
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
