import { createServer, type IncomingMessage, type Server } from "node:http";
import { json } from "node:stream/consumers";
import type { AgentMail } from "../inbox/gate/mail-server.ts";
import { messageOf } from "../lib/failure.ts";
import { attemptsSchema } from "../network/blocked-attempts.ts";
import type { GateStatus } from "../network/gate-status.ts";
import { refuse } from "../policy/rules.ts";
import type { Context } from "./context.ts";
import { answerJson } from "./http/answer-json.ts";
import { answerWhy } from "./own-route.ts";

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
export function createControlServer(gate: Context, mail: AgentMail, status: () => Promise<GateStatus>): Server {
  async function answer(request: IncomingMessage): Promise<[status: number, value: unknown]> {
    const asked = `${request.method} ${request.url}`;
    if (asked === "GET /status") return [200, await status()];
    if (asked.startsWith("GET /why?")) return [200, await answerWhy(request.url ?? "", gate)];
    if (asked !== "POST /attempts") return [404, { error: "The gate has no such request." }];
    return (await logAttempts(request, gate)) ? [200, {}] : [503, { error: "The gate cannot write its log." }];
  }

  return createServer(async (request, response) => {
    try {
      if (request.url?.startsWith("/agent/")) await mail.fromWarden(request, response, request.url);
      else answerJson(response, ...(await answer(request)));
    } catch (error) {
      if (response.headersSent) response.destroy();
      else answerJson(response, 500, { error: messageOf(error) });
    }
  });
}
