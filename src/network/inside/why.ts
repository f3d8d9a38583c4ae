import type { Command } from "commander";
import { PATHS } from "../../box/paths.ts";
import { readInstalled } from "../../config/read-installed.ts";
import { askGate } from "../../inside/ask-gate.ts";
import { plainJson } from "../../lib/plain-text.ts";
import { policyOf } from "../../policy/judge.ts";
import { parseTarget, why, whyPath } from "../../policy/why.ts";
import { describeWhy, type WhyAnswer, whyAnswerSchema } from "../why-answer.ts";

async function answerFor(typed: string): Promise<WhyAnswer> {
  const fromGate = whyAnswerSchema.safeParse(
    await askGate({ socketPath: `${PATHS.boxSockets}/gate.sock`, path: whyPath(typed) }),
  );
  if (fromGate.success) return fromGate.data;
  console.error("The gate is not answering, so this verdict is by the walls alone, with no lookup.");
  const { walls, ownerNetworks } = readInstalled();
  return why(parseTarget(typed), policyOf(walls.network, ownerNetworks), async () => "lookup-failed");
}

export function define(command: Command): void {
  command
    .argument("<target>", "a host, host:port, URL or address; nothing connects to it")
    .action(async (target: string, options: { json?: boolean }) => {
      const answer = await answerFor(target);
      console.log(options.json ? plainJson(answer, 2) : describeWhy(answer));
    });
}
