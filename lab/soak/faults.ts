// Each fault resolves once it is known to have hit what it was meant for.
import { existsSync } from "node:fs";
import { PATHS } from "../../src/box/paths.ts";
import { readAlerts } from "../../src/journal/cli/read-journal.ts";
import { Failure } from "../../src/lib/failure.ts";
import { setAsidePath } from "../../src/lib/state-file.ts";
import type { Step } from "../../src/scripted-model/script.ts";
import { git } from "../git.ts";
import { engine, reported } from "../support/backups.ts";
import { type LabBox, MARKER } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { CUTS } from "../support/interruptions.ts";
import { begin, CLI, docker, succeeds } from "../support/run.ts";
import damageScript from "./damage.sh?raw";
import type { Owner } from "./owner.ts";
import { playTask, QUEUED_TASK } from "./project.ts";
import { STORAGE_BUDGET_MIB } from "./upgrade.ts";
import { inVolume, pidOf, taskRows, tell, until } from "./watch.ts";

export type Fault = (owner: Owner, random: () => number) => Promise<unknown>;

const NO_RETRY = { "x-should-retry": "false" };
const TRIES_TO_CUT = 5;

const restartEngine = CUTS["an engine restart"];

/** As a crash would, by the process's id. */
const crash = async (box: LabBox, part: string) => process.kill(await pidOf(box, part), "SIGKILL");

/** An engine takes a moment to stop, in which the command may finish. Then it is tried again. */
async function restartDuring(owner: Owner, args: string[], step: string, prepare?: () => void): Promise<void> {
  for (let tries = 0; tries < TRIES_TO_CUT; tries++) {
    prepare?.();
    const { child, output, result } = begin(CLI, args, { env: owner.box.env, cwd: owner.checkout });
    const isReached = await new Promise((resolve) => {
      child.stderr.on("data", () => output.stderr.includes(step) && resolve(true));
      child.on("close", () => resolve(false));
    });
    if (!isReached) throw new Failure(`\`${args.join(" ")}\` ended before "${step}".`, { output: output.stderr });
    await restartEngine();
    if ((await result).code !== 0) return;
    tell("it had finished before the engine stopped");
    await owner.seeItWork();
  }
  throw new Failure(`\`${args.join(" ")}\` always finished before the engine stopped.`);
}

/** step.sh stays in the step until the engine ends it. */
async function restartInTask({ box }: Owner, step: string): Promise<void> {
  await succeeds(box.sh(`rm -f /srv/held-${step}; touch /srv/hold-${step}`));
  await until(box, `a task to be in its ${step}`, () => existsSync(inVolume(box, "srv", `held-${step}`)));
  await restartEngine();
}

/** The warden and the gate are held still, so that they write nothing over the damage, and are then killed. */
async function damageState({ box, damagedTasks }: Owner, random: () => number): Promise<void> {
  const findUnbegun = () => taskRows(box)?.findLast(({ state, hasWorktree }) => state === "queued" && !hasWorktree);
  await until(box, "a queued task", findUnbegun);
  const [warden, gate] = [await pidOf(box, "warden"), await pidOf(box, "gate")];
  const helpers = ["warden", "gate"].map(box.container);
  await succeeds(docker(["pause", ...helpers]));
  const task = findUnbegun()?.id;
  const how = ["empty", "cut", "zero"][Math.floor(random() * 3)] ?? "";
  const mounts = ["root", "journal", "ledger", "log"].map((role) => `--volume=${box.container(role)}:/state/${role}`);
  const image = await succeeds(docker(["inspect", "--format={{.Image}}", box.container("warden")]));
  const script = ["bash", "-c", damageScript, "damage", how, MARKER, ...(task ? [`journal/tasks/${task}.json`] : [])];
  const files = await succeeds(
    docker(["run", "--rm", "--network=none", "--workdir=/state", ...mounts, image, ...script]),
  );
  for (const pid of [warden, gate]) process.kill(pid, "SIGKILL");
  // With cgroup v1 a paused process ends only when it runs again. With v2 there is nothing left to resume.
  await docker(["unpause", ...helpers]);

  for (const [volume = "", ...path] of files.split("\n").map((file) => file.split("/"))) {
    await until(box, `${path.join("/")} to be set aside`, () =>
      existsSync(setAsidePath(inVolume(box, volume, ...path))),
    );
  }
  if (!task) return;
  await until(box, `an alert about ${task}`, async () =>
    (await readAlerts(engine, box.name).catch(() => [])).some(({ text }) => text.includes(`/${task}.json`)),
  );
  damagedTasks.push(task);
}

async function failModel({ box }: Owner, step: Step): Promise<void> {
  const before = (await hosts.model.bill()).length;
  await playTask(QUEUED_TASK, { first: [step] });
  await until(box, "a request to meet the fault", async () =>
    (await hosts.model.bill()).slice(before).some(({ status, isWhole }) => status !== 200 || !isWhole),
  );
}

function limit(): Step {
  const reset = String(Math.ceil(Date.now() / 1000) + 10);
  const headers = {
    ...NO_RETRY,
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": reset,
  };
  return { error: { status: 429, type: "rate_limit_error", message: "Limit reached", headers }, times: 1 };
}

/** At nine tenths of the budget, only sessions that free space may run. */
async function fillDisk({ box }: Owner): Promise<void> {
  const { usedBytes } = await reported(box, "storage");
  await succeeds(box.wreck(`fallocate -l ${Math.round(0.9 * STORAGE_BUDGET_MIB * 2 ** 20) - usedBytes} /tmp/large`));
  await until(box, "the agent to free space", () => !existsSync(inVolume(box, "tmp", "large")));
}

async function rewriteHistory({ box, commits }: Owner): Promise<void> {
  const commit = await succeeds(box.sh("git commit -q --allow-empty -m Doomed && git rev-parse HEAD"));
  commits.push(commit);
  await reported(box, "mirror", "sync");
  await succeeds(box.wreck(`git -C ${PATHS.workspace} reset -q --hard ${commit}~`));
}

/** These end the warden, the gate or the box. */
export const CRASHES: Record<string, Fault> = {
  "the gate is killed": ({ box }) => crash(box, "gate"),
  "the warden is killed": ({ box }) => crash(box, "warden"),
  "the box is killed": ({ box }) => crash(box, "box"),
  "the sidecar is killed": ({ box }) => crash(box, "sidecar"),
  "the system is wrecked": ({ box }) => box.wreck("rm -rf /etc /usr/bin"),
  "state files are damaged": damageState,
  "the engine restarts": () => restartEngine(),
  "the engine restarts in a task's set-up": (owner) => restartInTask(owner, "set-up"),
  "the engine restarts in a task's check": (owner) => restartInTask(owner, "check"),
  "the engine restarts in a snapshot": (owner) => restartDuring(owner, ["snapshot"], "Pausing the box"),
  "the engine restarts in a pull": (owner) => restartDuring(owner, ["pull"], "Copying the history"),
  "the engine restarts in a push": (owner) =>
    restartDuring(owner, ["push"], "Sending", () => git(owner.checkout, "commit", "--allow-empty", "--message=Own")),
};

/** The warden and the gate live through these. */
export const DISTURBANCES: Record<string, Fault> = {
  "the model is down": (owner) =>
    failModel(owner, {
      error: { status: 529, type: "overloaded_error", message: "Overloaded", headers: NO_RETRY },
      times: 3,
    }),
  "the model is limited": (owner) => failModel(owner, limit()),
  "the model is slow": (owner) => failModel(owner, { cut: true, text: "One moment", delayMs: 5000, times: 1 }),
  "the disk fills": fillDisk,
  "history is rewritten": rewriteHistory,
  // It pauses the box, and its schedule cannot be set below an hour.
  "a snapshot is taken": (owner) => owner.snapshot(),
};
