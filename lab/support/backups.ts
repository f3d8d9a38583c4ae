import { LABELS } from "../../src/box/names.ts";
import { connectApi } from "../../src/engine/api.ts";
import { wrapApi } from "../../src/engine/client.ts";
import type { LabBox } from "./box.ts";
import { lab } from "./lab.ts";
import { begin, CLI, docker, succeeds } from "./run.ts";
import { waitFor } from "./wait.ts";

/** An export reads the whole system, which is slow on a busy machine. */
export const PATIENCE_MS = 600_000;

const api = await connectApi({ host: lab.variables.DOCKER_HOST });
export const engine = wrapApi(api);

/** Runs a command on the box, and gives what it printed with --json. */
export async function reported(box: LabBox, ...args: string[]) {
  return JSON.parse(await succeeds(box.cli([...args, "--json"], { timeoutMs: PATIENCE_MS })));
}

/** What a line prints in the box, whatever its exit code. It costs a fifth of `box.sh`, so waits should use it. */
export async function printedBy(box: LabBox, line: string): Promise<string> {
  return (await engine.box(box.name).exec({ command: ["sh", "-c", line] })).stdout.trim();
}

export async function isPaused(box: LabBox): Promise<boolean | undefined> {
  return (await engine.container(box.container()).state())?.isPaused;
}

/**
 * Makes snapshots last for seconds, with a file of holes in the layer. One that keeps changing is read in the pause.
 * Gives a function that deletes the file.
 */
export async function slowSnapshots(box: LabBox, { size = "8G", keepsChanging = false } = {}) {
  const change = "while test -e /opt/holes; do touch -c /opt/holes; sleep 0.1; done";
  await succeeds(box.sh(`truncate -s ${size} /opt/holes`));
  if (keepsChanging) await succeeds(box.sh(`setsid sh -c '${change}' >/dev/null 2>&1 &`));
  return () => succeeds(box.sh("rm /opt/holes"));
}

/** Ends the box's warden as a crash would, so that the engine starts it again. Call the result at the right moment. */
export async function wardenKiller(box: LabBox): Promise<() => void> {
  const pid = Number(await succeeds(docker(["inspect", "--format={{.State.Pid}}", box.container("warden")])));
  if (!(pid > 1)) throw new Error("The warden is not running.");
  return () => void process.kill(pid, "SIGKILL");
}

/** Kills the job that is doing `task` for the box, as soon as there is one. */
export async function killJob(box: LabBox, task: string): Promise<void> {
  const kill = async () => {
    const jobs = (await engine.box(box.name).containers()).filter(
      ({ status, labels }) => status === "running" && labels[LABELS.role] === "backup",
    );
    for (const { id } of jobs) {
      const { body } = await api.call("GET", `/containers/${id}/json`, { allow: [404] });
      if (!JSON.stringify(body).includes(task)) continue;
      return (await api.call("POST", `/containers/${id}/kill`, { allow: [404, 409] })).status === 204;
    }
    return false;
  };
  await waitFor(`a job to ${task}`, kill, PATIENCE_MS);
}

/** Starts a command. `reaches` resolves the moment that it prints a stage. */
export function watched(box: LabBox, args: string[]) {
  const running = begin(CLI, args, { env: box.env, timeoutMs: PATIENCE_MS });
  const reaches = (stage: string) =>
    new Promise<void>((resolve, reject) => {
      const look = () => running.output.stderr.includes(stage) && resolve();
      running.child.stderr.on("data", look);
      look();
      running.result.then(({ stderr }) => reject(new Error(`It ended before "${stage}":\n${stderr}`)), reject);
    });
  return { ...running, reaches };
}

/** Waits until the box is up and the warden has nothing under way. */
export async function settles(box: LabBox): Promise<void> {
  const isCalm = async () => {
    const { stdout } = await box.cli(["status"]);
    return /^State +running$/m.test(stdout) && !stdout.includes("Under way");
  };
  await waitFor("the box to be up and calm", isCalm, PATIENCE_MS);
}
