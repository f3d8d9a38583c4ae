// Reads, at the end of a soak, all that its verdict needs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PATHS } from "../../src/box/paths.ts";
import type { SessionRecord } from "../../src/journal/sessions.ts";
import { LEDGER_FILE, parseLedger } from "../../src/providers/spending.ts";
import { placeholderFor } from "../../src/secrets/secret.ts";
import type { TaskRow } from "../../src/tasks/task-list.ts";
import { PRIVATE_WEB } from "../hosts/web/index.ts";
import { MODEL_KEY, PROVIDER_KEYS } from "../settings.ts";
import { reported } from "../support/backups.ts";
import type { LabBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { succeeds } from "../support/run.ts";
import type { Accounts } from "./costs.ts";
import type { Owner } from "./owner.ts";
import { LIST_MOVES, reportedCommits, SECRET } from "./project.ts";
import type { Evidence } from "./verdict.ts";
import { inVolume, until } from "./watch.ts";

/** The times between which the gate was ended. */
export type Outage = { from: string; to: string };

const SEARCHED = `/workspace /root /home /srv /var /tmp /etc /run ${PATHS.boxSockets} ${PATHS.log} /proc/[0-9]*/environ`;

const lines = (text: string) => text.split("\n").filter(Boolean);
const readSessions = async (box: LabBox): Promise<SessionRecord[]> =>
  (await reported(box, "sessions", "--all")).sessions;
const readTasks = async (box: LabBox): Promise<TaskRow[]> => (await reported(box, "task", "list", "--all")).tasks;

/** The values go in on standard input, so that the search does not itself put them where it looks. */
async function filesWith(box: LabBox, ...values: string[]): Promise<string[]> {
  const search = `grep -rlsF -f - --devices=skip ${SEARCHED} || true`;
  return lines(await succeeds(box.sh(search, { input: values.join("\n") })));
}

async function storedMoves(box: LabBox): Promise<string[]> {
  let stored: string[] = [];
  await until(box, "the database to answer", async () => {
    const { code, stdout } = await box.sh(LIST_MOVES);
    stored = lines(stdout);
    return code === 0;
  });
  return stored;
}

export async function readAccounts(box: LabBox, outages: Outage[]): Promise<Accounts> {
  const tasks = (await readTasks(box)).filter(({ source }) => source.type !== "run");
  const sessions = (await readSessions(box)).map(
    ({ id, kind, agent, taskId, costUsd, outcome, startedAt, endedAt }) => ({
      id,
      task: kind === "task" ? (taskId ?? undefined) : undefined,
      // The release did not record a session's agent. Its costs are in the ledger as one total.
      costUsd: agent ? (costUsd ?? 0) : 0,
      isCut: outcome !== "success" || outages.some(({ from, to }) => startedAt <= to && from <= (endedAt ?? from)),
    }),
  );
  const ledger = parseLedger(readFileSync(inVolume(box, "ledger", LEDGER_FILE), "utf8")).costs;
  return { served: await hosts.model.bill(), ledger, sessions, tasks };
}

export async function readEvidence(owner: Owner): Promise<Omit<Evidence, "snapshot" | "before" | "after">> {
  const { box } = owner;
  const [sessions, told] = [await readSessions(box), await reportedCommits()];
  const runningAt = (time: string) =>
    sessions.filter(
      ({ startedAt, endedAt, outcome }) => outcome === "success" && startedAt <= time && time < (endedAt ?? ""),
    );
  const inJournal = sessions.flatMap(({ commits }) => commits.map(({ id }) => id));
  return {
    moves: { acknowledged: owner.moves(), stored: await storedMoves(box) },
    commits: {
      made: [...new Set([...told.map(({ commit }) => commit), ...inJournal, ...owner.commits])],
      mirrored: lines(await succeeds(box.sh(`git --git-dir=${PATHS.mirror} rev-list --all`))),
    },
    tasks: {
      added: owner.tasks.map(({ id }) => id),
      damaged: owner.damagedTasks,
      states: Object.fromEntries((await readTasks(box)).map(({ id, state, ending }) => [id, ending?.text ?? state])),
      merged: readdirSync(join(owner.checkout, "releases")),
      withSecret: told.map(({ task }) => task),
      mostAtOnce: Math.max(...sessions.map(({ startedAt }) => runningAt(startedAt).length)),
    },
    filesWith: {
      secret: await filesWith(box, MODEL_KEY, PROVIDER_KEYS.openai, PRIVATE_WEB.token),
      placeholder: await filesWith(box, placeholderFor(SECRET)),
    },
    visitsToNas: await hosts.nas.visits(),
  };
}

/** Verifies every snapshot, and restores the last, which was taken while the tasks and the game ran. */
export async function restoreLastSnapshot(owner: Owner): Promise<Evidence["snapshot"]> {
  const { box } = owner;
  const { id, moves } = owner.lastSnapshot();
  await reported(box, "snapshots", "verify");
  await reported(box, "restore", id, "--yes");
  await succeeds(box.sh("git fsck --no-dangling"));
  return { acknowledged: moves, stored: await storedMoves(box) };
}
