// What the box's owner does all the while: keeps the queue fed, plays the game, and merges what has passed.
import { setTimeout as sleep } from "node:timers/promises";
import { gitRemoteName } from "../../src/box/names.ts";
import { hasPassed, isFinished } from "../../src/tasks/task.ts";
import { git } from "../git.ts";
import { TRANSIT, within } from "../setup/network.ts";
import { reported } from "../support/backups.ts";
import type { LabBox } from "../support/box.ts";
import { lab } from "../support/lab.ts";
import { begin, succeeds } from "../support/run.ts";
import { PLAYER, QUEUED_TASK, reportedCommits } from "./project.ts";
import { taskRows, until } from "./watch.ts";

const AGENTS = ["claude", "codex"];
const QUEUE_LENGTH = 2;
const LONGEST_SOAK_MS = 48 * 3_600_000;

export type Owner = ReturnType<typeof newOwner>;

export function newOwner(box: LabBox, checkout: string) {
  const player = begin("nsenter", [within(lab.namespaces.hosts)[1], "node", "-e", PLAYER, TRANSIT.engine], {
    timeoutMs: LONGEST_SOAK_MS,
  });
  /** The tasks that `task add` has confirmed. */
  const tasks: { id: string; agent: string }[] = [];
  /** The tasks whose record the soak destroyed. */
  const damagedTasks: string[] = [];
  /** The commits that the soak made in the box itself. */
  const commits: string[] = [];
  /** The last snapshot that was confirmed, and the moves that were acknowledged before it was asked for. */
  let lastSnapshot = { id: "", moves: [] as string[] };
  let feeding: { stop: AbortController; ended: Promise<void> } | undefined;

  const moves = () =>
    [...player.output.stdout.matchAll(/^(\d+) (file|database)$/gm)].map(([, id = "", place]) => ({ id, place }));
  const databaseMoveCount = () => moves().filter(({ place }) => place === "database").length;
  const inCheckout = (...args: string[]) => succeeds(box.cli(args, { cwd: checkout }));

  /** It goes on through the faults, so some of its commands fail. */
  async function feed(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(3000)) {
      const queued = taskRows(box)?.filter(({ state }) => state === "queued");
      if (!queued || queued.length >= QUEUE_LENGTH) continue;
      const agent = AGENTS[tasks.length % AGENTS.length] ?? "";
      const added = await reported(box, "task", "add", QUEUED_TASK, "--agent", agent).catch(() => undefined);
      if (added) tasks.push({ id: added.id, agent });
    }
  }

  async function stopFeeding(): Promise<void> {
    feeding?.stop.abort();
    await feeding?.ended;
  }

  /** Nothing is done for the box meanwhile: it has to come back by itself. */
  async function seeItWork(): Promise<void> {
    const [commitCount, moveCount] = [(await reportedCommits()).length, databaseMoveCount()];
    await until(box, "a task to pass with a new commit", async () => {
      const worked = (await reportedCommits()).slice(commitCount).map(({ task }) => task);
      return taskRows(box)?.some(({ id, state }) => worked.includes(id) && hasPassed(state));
    });
    await until(box, "the database to take a move", () => databaseMoveCount() > moveCount);
  }

  /** Merges the tasks that are in review into the checkout, and accepts them. */
  async function merge(): Promise<void> {
    const passed = taskRows(box)?.filter(({ state }) => state === "review") ?? [];
    await inCheckout("pull");
    for (const { branch = "main" } of passed)
      git(checkout, "merge", "--no-edit", `${gitRemoteName(box.name)}/${branch}`);
    if (passed.length > 0) await succeeds(box.cli(["task", "accept", ...passed.map(({ id }) => id)]));
  }

  return {
    box,
    checkout,
    tasks,
    damagedTasks,
    commits,
    moves,
    seeItWork,
    merge,
    push: () => inCheckout("push"),
    lastSnapshot: () => lastSnapshot,
    async snapshot(): Promise<void> {
      const before = moves().map(({ id }) => id);
      lastSnapshot = { id: (await reported(box, "snapshot")).id, moves: before };
    },
    startFeeding(): void {
      const stop = new AbortController();
      feeding = { stop, ended: feed(stop.signal) };
    },
    /** Lets the queue run out, and merges all of it. */
    async finishBacklog(): Promise<void> {
      await stopFeeding();
      const isOver = () => taskRows(box)?.every(({ state }) => state === "review" || isFinished(state));
      await until(box, "the queue to run out", isOver);
      await merge();
    },
    async leave(): Promise<void> {
      player.child.kill();
      await Promise.all([stopFeeding(), player.result]);
    },
  };
}
