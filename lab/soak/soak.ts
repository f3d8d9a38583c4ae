import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom, shuffled } from "../../src/eval/statistics/random.ts";
import { installPatched } from "../released/install.ts";
import { reported } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { publishPostgres } from "../support/containers.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { avoidMidnight } from "../support/wait.ts";
import { compareCosts } from "./costs.ts";
import { type Outage, readAccounts, readEvidence, restoreLastSnapshot } from "./evidence.ts";
import { CRASHES, DISTURBANCES, type Fault } from "./faults.ts";
import { newOwner, type Owner } from "./owner.ts";
import { FILES, playAgents } from "./project.ts";
import { startReleased, upgradeInMidRun } from "./upgrade.ts";
import { restingUse } from "./use.ts";
import { findProblems } from "./verdict.ts";
import { tell } from "./watch.ts";

/** The crashes end early, so that the warden and the gate that are measured have had time to leak. */
const SHARE_WITH_CRASHES = 0.75;
const MERGE_EVERY_MS = 180_000;

export const FAULT_NAMES = Object.keys({ ...CRASHES, ...DISTURBANCES });

export type Plan = {
  /** It runs for at least this long, and until each fault has come. */
  minutes: number;
  seed: number;
  faults?: string[];
  /** Leaves the box as it is at the end, to be looked at. */
  keep?: boolean;
  /** Ends the faults early. */
  signal?: AbortSignal;
};

async function runUnderFaults(owner: Owner, { minutes, seed, faults = FAULT_NAMES, signal }: Plan, beganAtMs: number) {
  const random = seededRandom(seed);
  const counts: Record<string, number> = {};
  const outages: Outage[] = [];
  let mergedAtMs = Date.now();

  async function strike(name: string, fault: Fault): Promise<void> {
    await sleep(random() * 5000);
    tell(name);
    const from = new Date().toISOString();
    await fault(owner, random);
    if (/gate|engine|state files/.test(name)) outages.push({ from, to: new Date().toISOString() });
    counts[name] = (counts[name] ?? 0) + 1;
    await owner.seeItWork();
    if (Date.now() - mergedAtMs < MERGE_EVERY_MS) return;
    await owner.merge();
    await owner.push();
    mergedAtMs = Date.now();
  }

  async function goThrough(kinds: Record<string, Fault>, share: number): Promise<void> {
    const chosen = Object.entries(kinds).filter(([name]) => faults.includes(name));
    const goesOn = (round: number) =>
      !signal?.aborted && (round === 0 || Date.now() < beganAtMs + share * minutes * 60_000);
    for (let round = 0; chosen.length > 0 && goesOn(round); round++) {
      for (const [name, fault] of shuffled(chosen, random)) if (goesOn(round)) await strike(name, fault);
    }
  }

  await goThrough(CRASHES, SHARE_WITH_CRASHES);
  await goThrough(DISTURBANCES, 1);
  const problems = faults.filter((name) => !counts[name]).map((name) => `this fault never came: ${name}`);
  return { counts, outages, problems };
}

async function soakBox(owner: Owner, plan: Plan) {
  const { box } = owner;
  const beganAtMs = Date.now();
  const upgrade = await upgradeInMidRun(owner);
  owner.startFeeding();
  await owner.seeItWork();
  await owner.snapshot();
  await owner.finishBacklog();
  const before = await restingUse(box);

  owner.startFeeding();
  await owner.seeItWork();
  const { counts, outages, problems } = await runUnderFaults(owner, plan, beganAtMs);
  await owner.finishBacklog();
  const minutes = Math.floor((Date.now() - beganAtMs) / 60_000);
  const after = await restingUse(box);

  const evidence = await readEvidence(owner);
  const accounts = await readAccounts(box, [upgrade, ...outages]);
  const costs = compareCosts(accounts);
  const { snapshots } = await reported(box, "snapshots");
  tell("the last snapshot is restored");
  const snapshot = await restoreLastSnapshot(owner);
  const { acknowledged } = evidence.moves;
  return {
    seed: plan.seed,
    minutes,
    tasks: accounts.tasks.length,
    damagedTasks: owner.damagedTasks.length,
    sessions: accounts.sessions.length,
    commits: evidence.commits.made.length,
    moves: acknowledged.length,
    movesInDatabase: acknowledged.filter(({ place }) => place === "database").length,
    snapshots: snapshots.length,
    faults: { "the box is upgraded": 1, ...counts },
    before,
    after,
    costs: costs.figures,
    problems: [...problems, ...findProblems({ ...evidence, snapshot, before, after }), ...costs.problems],
  };
}

/** Gives the run's figures, and each requirement that it missed. It empties the lab's engine. */
export async function soak(plan: Plan) {
  tell("the released version starts a box");
  const [box, checkout] = [boxNamed(), sampleRepository(FILES)];
  const restoreLab = await installPatched();
  let owner: Owner | undefined;
  try {
    await Promise.all([publishPostgres(), hosts.model.reset(), hosts.web.reset(), hosts.nas.reset()]);
    await Promise.all([playAgents(), hosts.model.startBill()]);
    // The released gate forgets its total at midnight.
    await avoidMidnight(10);
    await startReleased(box, checkout);
    owner = newOwner(box, checkout);
    return await soakBox(owner, plan);
  } finally {
    await owner?.leave();
    if (!plan.keep) await hosts.model.reset().then(restoreLab);
  }
}
