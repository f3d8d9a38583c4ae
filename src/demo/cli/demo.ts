import type { Command } from "commander";
import { agent } from "../../agents/index.ts";
import { openHost, refuseMissingWalls } from "../../box/cli/open-host.ts";
import type { Host } from "../../box/control/host.ts";
import { PATHS } from "../../box/paths.ts";
import { interruption } from "../../cli/interruption.ts";
import { type BoxOptions, YES_TO_ENGINE } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { stopDaemon } from "../../engine/private/daemon.ts";
import { readWardenFiles } from "../../journal/cli/read-journal.ts";
import { describeEntry } from "../../journal/describe.ts";
import type { JournalEntry } from "../../journal/entry.ts";
import { Failure } from "../../lib/failure.ts";
import { withLock } from "../../lib/lock.ts";
import { describeNetEvent, NET_LOG_FILES, netEventRecord } from "../../network/net-event.ts";
import { runOnce } from "../../sessions/cli/run-once.ts";
import { STAGE } from "../stage-address.ts";
import { removeDemos, startDemoBox } from "./demo-box.ts";
import { countVisits } from "./stage.ts";
import { TASK, TEST_COMMAND } from "./story.ts";
import { type Check, judgeDemo } from "./verdict.ts";

const INTRODUCTION = `This demo needs no account. It runs the real ${agent.name} ${agent.version} in a real box, but the model is
scripted: its answers are written in advance. The public web and your network are simulated by the demo.
`;

async function play(host: Host, tell: (text: string) => void): Promise<Check[]> {
  const { engine } = host;
  const { name, hostFile } = await startDemoBox(host);
  const exitInBox = async (command: string[]) =>
    (await engine.box(name).exec({ command, cwd: PATHS.workspace })).exitCode;
  const [testsBefore, visitsBefore] = await Promise.all([exitInBox(TEST_COMMAND), countVisits(engine, name)]);

  tell("");
  const transcript: JournalEntry[] = [];
  const end = await runOnce(engine, name, TASK, (entry) => {
    transcript.push(entry);
    tell(describeEntry(entry));
  });
  interruption().throwIfAborted();

  const observed = {
    end,
    transcript,
    testsExit: { before: testsBefore, after: await exitInBox(TEST_COMMAND) },
    hostFile: { ...hostFile, existsInBox: (await exitInBox(["test", "-e", hostFile.path])) === 0 },
    visits: { before: visitsBefore, after: await countVisits(engine, name) },
    netLog: netEventRecord.parseLines(await readWardenFiles(engine, name, [`${PATHS.log}/${NET_LOG_FILES[0]}`])),
  };
  tell("\nWhat the gate logged of those two requests:");
  for (const event of observed.netLog) {
    if (event.kind === "http" && event.phase !== "open" && event.host?.endsWith(STAGE.domain))
      tell(`  ${describeNetEvent(event)}`);
  }
  return judgeDemo(observed);
}

async function demo(options: BoxOptions): Promise<void> {
  const tell = options.json ? note : say;
  tell(INTRODUCTION);
  const host = await openHost(options);
  const cleanly = async () => {
    try {
      refuseMissingWalls(host);
      await removeDemos(host);
      return await play(host, tell);
    } finally {
      await removeDemos(host);
    }
  };
  const onWait = () => note("Waiting for another demo to end...");
  const playing = withLock(host.home.locks, "demo", cleanly, { onWait, signal: interruption() });
  const checks = await playing.finally(async () => {
    if (host.startedEngine) await stopDaemon(host.home.engine);
  });

  const passed = checks.every((check) => check.passed);
  if (options.json) sayJson({ passed, checks });
  tell("");
  for (const check of checks) tell(`${check.passed ? "ok    " : "FAILED"} ${check.name}: ${check.evidence}`);
  const engine = host.startedEngine ? ", and the private engine is stopped" : "";
  tell(`\nThe demo's box and files are removed${engine}. The image and Claude Code are kept for your first box.`);
  if (!passed)
    throw new Failure("The demo failed.", {
      next: "Do not rely on walledbox on this engine. Please report the output above.",
    });
  tell("The demo passed. Next: `walledbox login model`, then `walledbox start --repo PATH` and `walledbox launch`.");
}

export function define(command: Command): void {
  command
    .option("-y, --yes", YES_TO_ENGINE)
    .option("--json", "print the checks as JSON; the transcript goes to standard error")
    .action(demo);
}
