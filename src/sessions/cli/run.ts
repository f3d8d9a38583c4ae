import { posix } from "node:path";
import { type Command, Option } from "commander";
import { chooseProvider } from "../../agents/choose.ts";
import { agentOption, modelOption, providerOption } from "../../agents/cli/options.ts";
import { readyAgent } from "../../agents/cli/ready.ts";
import type { AgentRequest } from "../../agents/settings.ts";
import { requestIn } from "../../agents/settings.ts";
import { adviseAccess } from "../../agents/usable.ts";
import { commandFor, openRunningBox } from "../../box/cli/open-box.ts";
import { callWarden, wardenStatus } from "../../box/control/warden-client.ts";
import { PATHS } from "../../box/paths.ts";
import { INTERRUPTED_EXIT_CODE } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { requireInForce, requireInstalled } from "../../config/cli/installed-files.ts";
import type { Engine } from "../../engine/client.ts";
import { readLoopState } from "../../journal/cli/read-journal.ts";
import { describeEntry } from "../../journal/describe.ts";
import type { Outcome } from "../../journal/entry.ts";
import { usageFailure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import { readTaskList } from "../../tasks/cli/read-tasks.ts";
import { describeLoop, loopJson } from "../describe-loop.ts";
import { LOOP } from "../protocol.ts";
import { askQueueOrReplace } from "./queue-or-replace.ts";
import { requireRepository } from "./require-repository.ts";
import { runOnce } from "./run-once.ts";
import { taskText } from "./task-text.ts";

type Options = BoxOptions &
  AgentRequest & {
    once?: boolean;
    file?: string;
    folder?: string;
    queue?: boolean;
    replace?: boolean;
  };

const NEXT: Partial<Record<Outcome, string>> = {
  "out-of-money":
    "If it is the daily cap, wait until 00:00 UTC, or raise it in walls.toml and run `walledbox apply`. Otherwise add credit or raise the limit with the provider.",
  restricted: "If the agent needs what was denied, change the setting named above, and run it again.",
  limit: "Run it again when the subscription's limit resets.",
  "back-off": "The model's API is busy or unreachable. Try again later.",
};

async function runOneSession(engine: Engine, box: string, task: string, options: Options): Promise<void> {
  const where = { ...requestIn(options), folder: options.folder && posix.resolve(PATHS.workspace, options.folder) };
  const end = await runOnce(engine, box, task, (entry) => (options.json ? note : say)(describeEntry(entry)), where);
  const { session, outcome, summary, commits, costUsd = null, settingProblems = [] } = end;
  if (options.json) sayJson({ session, outcome, summary, commits, costUsd, settingProblems });
  if (outcome === "success") return;
  let next = NEXT[outcome];
  if (outcome === "needs-login") {
    const [{ installed }, { logins }] = await Promise.all([requireInForce(engine, box), wardenStatus(engine, box)]);
    next = adviseAccess(logins, chooseProvider(installed, options), box);
  }
  if (outcome !== "interrupted") note(`Next: ${next ?? `See ${commandFor(box, "logs")}.`}`);
  process.exitCode = outcome === "interrupted" ? INTERRUPTED_EXIT_CODE : 1;
}

/** The task that `id` replaced. Several `run` commands may come at once, so the ending has to name it. */
async function findReplaced(engine: Engine, box: string, id: string | undefined): Promise<string | undefined> {
  const { tasks } = await readTaskList(engine, box);
  const names = (text: string) => text.split(/\W/).includes(id ?? "-");
  return tasks.findLast(({ ending }) => ending?.reason === "replaced" && names(ending.text))?.id;
}

async function startLoop(engine: Engine, box: string, task: string, options: Options): Promise<void> {
  const { task: old } = await readLoopState(engine, box);
  const given = await callWarden(engine, box, LOOP, { type: "run", task, request: requestIn(options) });
  // An older warden does not say what it replaced.
  const replaced = given ? given.replaced : old?.done ? undefined : old?.text;
  if (replaced !== undefined) note(`This replaces the unfinished task ${quotedLine(replaced, 200)}.`);
  const replacedId = given && replaced !== undefined ? await findReplaced(engine, box, given.task) : undefined;
  if (replacedId)
    note(
      `That stays on record as ${replacedId}, and ${commandFor(box, `task retry ${replacedId}`)} takes it up again.`,
    );
  const state = await readLoopState(engine, box);
  const replacedBy = given && state.task?.id !== given.id ? state.task?.text : undefined;
  if (replacedBy !== undefined)
    note(`Another \`run\` has already replaced this task with ${quotedLine(replacedBy, 200)}.`);
  const loop = loopJson(state);
  const id = given?.task;
  if (options.json)
    return sayJson({
      id: id ?? null,
      loop,
      replaced: replaced ?? null,
      replacedId: replacedId ?? null,
      replacedBy: replacedBy ?? null,
    });
  if (replacedBy !== undefined) return;
  say("The agent has the task, and works on it until it is done. You can close this terminal.");
  if (id) say(`The task's id is ${id}.`);
  if (loop.state !== "working") say(`It cannot start yet: ${describeLoop(state)}.`);
  say(`Watch with ${commandFor(box, "logs -f")}. Read its questions and alerts with ${commandFor(box, "inbox")}.`);
}

async function run(typed: string | undefined, options: Options): Promise<void> {
  if (!options.once && options.folder !== undefined) throw usageFailure("--folder can only be used with --once.");
  const task = await taskText(typed, options.file);
  const opened = await openRunningBox(options, ["warden"]);
  const { engine, box } = opened;
  await requireRepository(opened);
  const request = requestIn(options);
  // An older warden takes a model for one session, but would drop any other choice.
  if (request.agent ?? request.provider ?? (options.once ? undefined : request.model)) {
    const installed = await requireInstalled(engine, box.name);
    await readyAgent(opened, installed, { ...request, agent: request.agent ?? installed.agent });
  }
  if (options.once) return runOneSession(engine, box.name, task, options);
  const given = options.queue ? "queue" : (options.replace || options.json) && "replace";
  const choice = given || (await askQueueOrReplace(await readLoopState(engine, box.name)));
  if (choice === "replace") return startLoop(engine, box.name, task, options);
  if (choice === "queue")
    return (await import("../../tasks/cli/add.ts")).add(task, { ...request, box: box.name, json: options.json });
}

export function define(command: Command): void {
  command
    .argument("[task]", "what the agent is to do")
    .option("--file <path>", "read the task from a file, or from standard input with -")
    .option("--once", "run one session, and wait for it")
    .addOption(new Option("--queue", "add the task to the queue, as `task add` does").conflicts(["once", "replace"]))
    .addOption(new Option("--replace", "replace an unfinished task without asking").conflicts("once"))
    .addOption(agentOption())
    .addOption(providerOption())
    .addOption(modelOption())
    .option("--folder <path>", "with --once: the folder in the box to work in, in place of the repository")
    .option("--json", "print JSON; with --once, the transcript goes to standard error")
    .action(run);
}
