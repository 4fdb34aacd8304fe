// The link to npc-registry: typed clients, safe retries, and the details of an error.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type CallOptions, Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { BadRequestSchema, ErrorInfoSchema } from "../gen/google/rpc/error_details_pb.js";
import { CombatService } from "../gen/npc/v1/combat_service_pb.js";
import { EventService } from "../gen/npc/v1/event_service_pb.js";
import { NpcService } from "../gen/npc/v1/npc_service_pb.js";
import { WorldService } from "../gen/npc/v1/world_service_pb.js";

const TRY_MS = 10_000;
const GIVE_UP_MS = 60_000;

/** `url` is such as `http://127.0.0.1:50051`, or `https://...` for TLS. */
export function connect(url: string, interceptors: Interceptor[] = []) {
  // Without pings, a stream would wait for ever on a server that vanished.
  const transport = createGrpcTransport({ baseUrl: url, interceptors, pingIntervalMs: 30_000 });
  return {
    npcs: createClient(NpcService, transport),
    combat: createClient(CombatService, transport),
    events: createClient(EventService, transport),
    world: createClient(WorldService, transport),
  };
}

export type Registry = ReturnType<typeof connect>;

export function bearer(token: string): Interceptor {
  return (next) => (request) => {
    request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
}

/** The registry's stable word for what went wrong, such as `NPC_DEAD`. A broken connection has none. */
export function reasonOf(error: ConnectError): string | undefined {
  return error.findDetails(ErrorInfoSchema)[0]?.reason;
}

export function faultyFields(error: ConnectError): string[] {
  return error.findDetails(BadRequestSchema).flatMap((bad) => bad.fieldViolations.map(({ field }) => field));
}

export function isTransient(error: unknown): boolean {
  if (!(error instanceof ConnectError)) return false;
  const isBusy = [Code.Unavailable, Code.DeadlineExceeded, Code.ResourceExhausted].includes(error.code);
  // These are also how Connect reports a connection that was reset.
  const isBroken = [Code.Aborted, Code.Canceled, Code.Internal].includes(error.code) && !reasonOf(error);
  return isBusy || isBroken;
}

export function backOff(failures: number): Promise<void> {
  return sleep((0.5 + Math.random() / 2) * 100 * 2 ** Math.min(failures, 5));
}

type Call<Request, Response> = (request: Request, options: CallOptions) => Promise<Response>;

/** Repeats a call until it is answered or refused. */
export async function read<Request, Response>(
  call: Call<Request, Response>,
  request: NoInfer<Request>,
): Promise<Response> {
  const started = performance.now();
  for (let failures = 0; ; failures++) {
    try {
      return await call(request, { timeoutMs: TRY_MS });
    } catch (error) {
      if (!isTransient(error) || performance.now() - started > GIVE_UP_MS) throw error;
    }
    await backOff(failures);
  }
}

/** The same for a write. Every try has one `request_id`, so it takes effect once. */
export function write<Request extends { requestId?: string }, Response>(
  call: Call<Request, Response>,
  request: NoInfer<Request>,
): Promise<Response> {
  return read(call, { ...request, requestId: randomUUID() });
}
