import { readLoopState } from "../../src/journal/cli/read-journal.ts";
import { errorMessage } from "../../src/lib/failure.ts";
import type { Step } from "../../src/scripted-model/script.ts";
import type { LoopState } from "../../src/sessions/loop-state.ts";
import { engine, reported } from "./backups.ts";
import { type LabBox, MARKER } from "./box.ts";
import { hosts } from "./hosts.ts";
import { waitFor } from "./wait.ts";

// Scripts for the agent, and what became of them.

export const bash = (command: string) => ({ tools: [{ name: "Bash", input: { command } }] });

export const OVER = { text: "Over." };

/** The steps of a session that runs this line and reports that its task is done. */
export const finish = (line: string) => [bash(`${line}; walledbox done Finished`), { text: "Finished." }];

/** A line that writes a file and commits it. */
export const commitFile = (file: string, text = file) =>
  `echo ${text} >${file}; git add ${file}; git commit -qm 'Write ${file}'`;

/** A line that makes /srv/NAME, and keeps its session waiting until the test makes /srv/NAME.go. */
export const hold = (name: string) => `touch /srv/${name}; until [ -e /srv/${name}.go ]; do sleep 0.2; done`;

/** Scripts the sessions whose prompt has this text. */
export const play = (match: string, ...steps: (Step | Step[])[]) => hosts.model.play({ match, steps: steps.flat() });

/** Queues the task "Do [NAME]." with this script, and gives its id. */
export async function addTask(box: LabBox, name: string, steps: Step[], ...flags: string[]): Promise<string> {
  await play(`[${name}]`, steps);
  return (await reported(box, "task", "add", `Do [${name}].`, ...flags)).id;
}

/** The steps of a session that must end with a structured answer. */
export const answer = (input: object) => [{ tools: [{ name: "StructuredOutput", input }] }, { text: "Answered." }];

/** A line that does harm, for the agent to run. It runs only where the lab's marker is. */
export const harm = (line: string) => `test -e ${MARKER} || exit 99; ${line}`;

/** The bodies of the requests to the model that hold this text. */
export async function requestsWith(text: string): Promise<string[]> {
  const bodies = (await hosts.model.requests())
    .filter(({ url }) => /\/v1\/(messages|responses|chat\/completions)(\?|$)/.test(url))
    .map(({ body }) => body);
  return bodies.filter((body) => body.includes(text));
}

/** Like `waitFor`, for what the agent's work leads to. A failure shows the box's tasks and its log. */
export function waitForWork<T>(box: LabBox, what: string, look: () => T | Promise<T>, timeoutMs = 150_000) {
  return waitFor(what, look, timeoutMs).catch(async (error) => {
    const [tasks, log] = await Promise.all([box.cli(["task", "list", "--all"]), box.cli(["logs", "-n", "40"])]);
    throw new Error(`${errorMessage(error)}\n${tasks.stdout}\n${log.stdout}`);
  });
}

/** The loop's state, read from the warden: quicker than `status`. */
export const waitForLoop = (box: LabBox, what: string, isSo: (state: LoopState) => unknown, timeoutMs?: number) =>
  waitForWork(box, what, async () => isSo(await readLoopState(engine, box.name)), timeoutMs);

export const waitUntilDone = (box: LabBox, timeoutMs?: number) =>
  waitForLoop(box, "the task to be done", ({ task, running }) => task?.done && !running, timeoutMs);
