// The game's own API, for its players: JSON over HTTP, with arguments in the query.

import { createServer, type Server } from "node:http";
import { ConnectError } from "@connectrpc/connect";
import type { Game } from "./game.ts";
import { faultyFields, isTransient, reasonOf } from "./registry.ts";

class BadQuery extends Error {}

function route(game: Game, method: string | undefined, { pathname, searchParams }: URL): unknown {
  const text = (name: string, form = /./): string => {
    const value = searchParams.get(name) ?? "";
    if (!form.test(value)) throw new BadQuery(`${name} is missing or malformed`);
    return value;
  };
  const sector = () => Number(text("sector", /^\d{1,9}$/));
  switch (`${method} ${pathname}`) {
    case "GET /look":
      return game.look(sector());
    case "GET /arrivals":
      return game.arrivals(sector());
    case "POST /talk":
      return game.talk(text("npc"), text("player", /^\w{1,20}$/));
    case "POST /escort":
      return game.escort(text("npc"), sector());
    case "POST /dismiss":
      return game.dismiss(text("npc"));
    case "POST /offend":
      return game.offend(sector(), text("faction"));
    case "POST /flee":
      return game.flee(text("chase"), sector());
    default:
      throw new BadQuery(`there is no ${method} ${pathname}`);
  }
}

function failure(error: unknown): [status: number, body: object] {
  if (error instanceof BadQuery) return [400, { error: error.message }];
  if (isTransient(error)) return [503, { error: "the registry is out of reach" }];
  if (error instanceof ConnectError) return [409, { error: reasonOf(error), fields: faultyFields(error) }];
  console.error(error);
  return [500, { error: "the game has failed" }];
}

export function serve(game: Game): Server {
  return createServer(async (request, response) => {
    let [status, body]: [number, unknown] = [200, {}];
    try {
      body = (await route(game, request.method, new URL(request.url ?? "/", "http://game"))) ?? {};
    } catch (error) {
      [status, body] = failure(error);
    }
    response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
  });
}
