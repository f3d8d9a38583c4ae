import type { IncomingMessage, ServerResponse } from "node:http";
import type { Installed } from "../walls/installed.ts";
import { answerJson } from "./http/answer-json.ts";

type Handler = (request: IncomingMessage, response: ServerResponse, target: string) => Promise<void>;

/** Handles the paths under `/agent/`: the box's on the gate's own name, and the warden's on the control socket. */
export type AgentMail = { fromBox: Handler; fromWarden: Handler };

export function createAgentMail(_installed: Installed): AgentMail {
  const none: Handler = async (_request, response) =>
    answerJson(response, 404, { error: "The gate has no such page." });
  return { fromBox: none, fromWarden: none };
}
