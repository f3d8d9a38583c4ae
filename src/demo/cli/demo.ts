import type { Command } from "commander";
import { agentOption } from "../../agents/cli/options.ts";
import { AGENTS } from "../../agents/index.ts";
import { agentProgram, describeProgram } from "../../agents/programs.ts";
import { type AgentId, DEFAULT_AGENT } from "../../agents/settings.ts";
import { openHost } from "../../box/cli/open-host.ts";
import { type BoxOptions, YES_TO_ENGINE } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { stopDaemon } from "../../engine/private/daemon.ts";
import { Failure } from "../../lib/failure.ts";
import { playDemo } from "./play.ts";
import { describeCheck } from "./verdict.ts";

async function demo(options: BoxOptions & { agent?: AgentId }): Promise<void> {
  const tell = options.json ? note : say;
  const agent = AGENTS[options.agent ?? DEFAULT_AGENT];
  const program = agentProgram({}, agent.id);
  tell(`This demo needs no account. It runs the real ${describeProgram(program)} in a real box, but the model is`);
  tell("scripted: its answers are written in advance. The public web and your network are simulated by the demo.\n");
  const host = await openHost(options);
  const checks = await playDemo(host, program, tell).finally(async () => {
    if (host.startedEngine) await stopDaemon(host.home.engine);
  });

  const passed = checks.every((check) => check.passed);
  if (options.json) sayJson({ passed, checks });
  tell("");
  for (const check of checks) tell(describeCheck(check));
  const engine = host.startedEngine ? ", and the private engine is stopped" : "";
  tell(`\nThe demo's box and files are removed${engine}. The image and ${agent.name} are kept for your first box.`);
  if (!passed)
    throw new Failure("The demo failed.", {
      next: "Do not rely on walledbox on this engine. Please report the output above.",
    });
  tell(
    "The demo passed. Next, run `walledbox` in your project's folder. It asks for a login, and takes your first task.",
  );
}

export function define(command: Command): void {
  command
    .addOption(agentOption("the agent to watch"))
    .option("-y, --yes", YES_TO_ENGINE)
    .option("--json", "print the checks as JSON; the transcript goes to standard error")
    .action(demo);
}
