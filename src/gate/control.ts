import { createServer, type IncomingMessage, type Server } from "node:http";
import { json } from "node:stream/consumers";
import { attemptsSchema } from "../messages/attempts.ts";
import { messageOf } from "../messages/failure.ts";
import type { GateStatus } from "../messages/gate-status.ts";
import { refuse } from "../walls/rules.ts";
import type { Context } from "./context.ts";
import { answerJson, answerWhy } from "./own-route.ts";

async function logAttempts(request: IncomingMessage, gate: Context): Promise<boolean> {
  return attemptsSchema
    .parse(await json(request))
    .map((attempt) =>
      gate.log.record({
        kind: "attempt",
        ...refuse("port"),
        host: gate.standIns.nameOf(attempt.address ?? ""),
        ...attempt,
      }),
    )
    .every(Boolean);
}

/** HTTP and JSON for the warden. The box cannot reach this socket. */
export function createControlServer(gate: Context, status: () => Promise<GateStatus>): Server {
  async function answer(request: IncomingMessage): Promise<[status: number, value: unknown]> {
    const asked = `${request.method} ${request.url}`;
    if (asked === "GET /status") return [200, await status()];
    if (asked.startsWith("GET /why?")) return [200, await answerWhy(request.url ?? "", gate)];
    if (asked !== "POST /attempts") return [404, { error: "The gate has no such request." }];
    return (await logAttempts(request, gate)) ? [200, {}] : [503, { error: "The gate cannot write its log." }];
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ([code, value]) => answerJson(response, code, value),
      (error) => answerJson(response, 500, { error: messageOf(error) }),
    );
  });
  return Object.assign(server, { httpAllowHalfOpen: true });
}
