// Cuts a command short at its steps, and then does what its message says.
import { errorMessage } from "../../src/lib/failure.ts";
import { startEngine, stopEngine } from "../setup/engine.ts";
import { watched } from "./backups.ts";
import type { LabBox } from "./box.ts";
import { lab } from "./lab.ts";
import type { Result } from "./run.ts";

type Running = ReturnType<typeof watched>;

export const CUTS = {
  "Ctrl-C": async (running: Running) => void running.child.kill("SIGINT"),
  // Not through scripts/lab, which takes longer to load than many a step lasts.
  async "an engine restart"() {
    await stopEngine(lab.machine);
    await startEngine(lab.machine);
  },
};
export type Cut = keyof typeof CUTS;

export type Scenario = {
  box: LabBox;
  /** Runs once, before the first `arrange`. */
  setUp?(): Promise<void>;
  /** Puts the box in a state other than the one that will be asked for, and gives the command that asks for it. */
  arrange(): Promise<string[]>;
  /** Throws unless the box is in the state that was asked for. It is given the command's last run. */
  check(last: Result): Promise<void>;
  /** Saves time: the command that was advised is itself cut short, at the next step, until none is left. */
  isChained: boolean;
};

/** The words with which each step announced itself, in order. */
function stepsIn(stderr: string): string[] {
  const announcements = /^running {2}[^:(\n]*[^:(\s]|^(?!Waiting|Joining)[A-Z].*\.\.\.$/gm;
  return [...new Set(stderr.match(announcements))];
}

/** The one command that a message advises. */
export function adviceIn(stderr: string): string[] {
  const commands = [...stderr.matchAll(/^Next: .*?`walledbox ([^`]+)`/gm)].map(([, words = ""]) => words);
  const [command] = commands;
  if (!command || new Set(commands).size > 1) throw new Error("The message does not advise one command.");
  return command.split(" ");
}

/** Runs the command undisturbed, and gives its steps. */
export async function discoverSteps({ box, arrange, check }: Scenario): Promise<string[]> {
  const result = await watched(box, await arrange()).result;
  if (result.code !== 0) throw new Error(`It fails even when it is left alone:\n${result.stderr}`);
  await check(result);
  return stepsIn(result.stderr);
}

/** Steps of a launch run side by side, so one cut can hit several. */
function isUnderWay(step: string, stderr: string): boolean {
  return step.startsWith("running") && stderr.includes(step) && !stderr.includes(step.replace("running", "done   "));
}

/** Cuts the command at the first of `left` that it reaches, and takes the steps that this hits off the list. */
async function runOnce(box: LabBox, args: string[], cut: Cut, left: Set<string>) {
  const running = watched(box, args);
  running.child.stderr.setMaxListeners(0);
  const first = await Promise.any([...left].map((each) => running.reaches(each).then(() => each))).catch(() => {});
  const hit = [...left].filter((step) => first && (step === first || isUnderWay(step, running.output.stderr)));
  for (const step of hit) left.delete(step);
  if (first) await CUTS[cut](running);
  return { hit, ...(await running.result) };
}

/** The matrix takes long, so it tells how it is going. */
const tell = (text: string) => process.stderr.write(`${new Date().toISOString().slice(11, 19)} ${text}\n`);

/** Asks for one state, and follows advice until a run succeeds. Every run is added to `log`. */
async function runToTheEnd({ box, arrange, check, isChained }: Scenario, cut: Cut, left: Set<string>, log: string[]) {
  let args = await arrange();
  for (let steps = left; ; steps = isChained ? left : new Set()) {
    const result = await runOnce(box, args, cut, steps);
    const { hit, code, stderr } = result;
    const fate = hit.length > 0 ? `${cut} at ${hit.map((step) => `"${step}"`).join(", ")}` : "not cut";
    const summary = `walledbox ${args.join(" ")}: ${fate}; exit ${code}`;
    tell(summary);
    log.push(`${summary}\n${stderr}`);
    if (code === 0) return check(result);
    if (hit.length === 0) throw new Error("It failed although it was not cut short.");
    if (code !== (cut === "Ctrl-C" ? 130 : 1)) throw new Error("The exit code is wrong.");
    args = adviceIn(stderr);
  }
}

/** Cuts the command at each of `steps`. One failure does not hide the next: it gives a report of each. */
export async function cutAtEach(scenario: Scenario, cut: Cut, steps: string[]): Promise<string[]> {
  const failures: string[] = [];
  // A step that passes between two runs of a chain is left for another round.
  for (const left = new Set(steps); left.size > 0; ) {
    const [log, before] = [[] as string[], left.size];
    await runToTheEnd(scenario, cut, left, log).catch((error) => {
      const report = [errorMessage(error), ...log.slice(-2)].join("\n");
      tell(`Failed: ${report}`);
      failures.push(report);
    });
    if (left.size === before) return [...failures, `These steps were never reached: ${[...left].join(", ")}`];
  }
  return failures;
}
