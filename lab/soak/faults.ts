import type { Script } from "../../src/scripted-model/script.ts";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import type { LabBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { docker, restart, succeeds } from "../support/run.ts";

export const TASK = "Release the game, again and again";

const WORK = [bash("bash release.sh"), { text: "Released." }];
const NO_RETRY = { "x-should-retry": "false" };

const play = (...first: Script["steps"]) => hosts.model.play({ match: TASK, steps: [...first, ...WORK] });

export async function playAgent(): Promise<void> {
  await hosts.model.reset();
  await play();
  await hosts.model.play({ match: "# Repair this box", steps: [{ text: "I found nothing." }] });
  await hosts.model.play({ match: "# Free space in this box", steps: [bash("rm -f /tmp/large"), { text: "Freed." }] });
}

/** As a crash would, by the process's id. */
async function crash(box: LabBox, part: string): Promise<void> {
  const pid = Number(await succeeds(docker(["inspect", "--format={{.State.Pid}}", box.container(part)])));
  if (pid > 1) process.kill(pid, "SIGKILL");
}

function limit(): Script["steps"][number] {
  const reset = String(Math.ceil(Date.now() / 1000) + 10);
  const headers = {
    ...NO_RETRY,
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": reset,
  };
  return { error: { status: 429, type: "rate_limit_error", message: "Limit reached", headers }, times: 1 };
}

/** Each fault, with how often it comes beside the others. */
const FAULTS: [name: string, weight: number, strike: (box: LabBox) => Promise<unknown>][] = [
  ["the gate is killed", 4, (box) => crash(box, "gate")],
  ["the warden is killed", 4, (box) => crash(box, "warden")],
  ["the box is killed", 4, (box) => crash(box, "box")],
  ["the engine restarts", 2, () => restart("engine")],
  [
    "the model is down",
    3,
    () =>
      play({ error: { status: 529, type: "overloaded_error", message: "Overloaded", headers: NO_RETRY }, times: 3 }),
  ],
  ["the model is limited", 2, () => play(limit())],
  ["the model is slow", 2, () => play({ cut: true, text: "One moment", delayMs: 5000, times: 1 })],
  ["the disk fills", 3, (box) => succeeds(box.wreck("fallocate -l 1750M /tmp/large"))],
  ["history is rewritten", 3, (box) => succeeds(box.sh("touch /root/rewrite"))],
  ["the system is wrecked", 1, (box) => box.wreck("rm -rf /etc /usr/bin")],
  // It pauses the box, and its schedule cannot be set below an hour.
  ["a snapshot is taken", 3, (box) => reported(box, "snapshot")],
];

export function faultAt(share: number): (typeof FAULTS)[number] {
  const weighted = FAULTS.flatMap((fault) => Array<typeof fault>(fault[1]).fill(fault));
  const fault = weighted[Math.floor(share * weighted.length)];
  if (!fault) throw new RangeError("A share is below 1.");
  return fault;
}
