// The soak's requirements, as a pure function of what was seen.
import { shortened } from "../../src/lib/plain-text.ts";

/** Node's heap takes a while to reach its size, and a connection comes and goes. */
const SLACK = {
  megabytes: 60,
  openFiles: 10,
  containers: 0,
  volumes: 0,
  processes: 2,
  worktrees: 0,
  temporaryFiles: 5,
};
export type Use = typeof SLACK;

export type Evidence = {
  moves: { acknowledged: { id: string; place?: string }[]; stored: string[] };
  /** The moves that were acknowledged before the last snapshot, and those that a restore of it brought back. */
  snapshot: { acknowledged: string[]; stored: string[] };
  commits: { made: string[]; mirrored: string[] };
  tasks: {
    added: string[];
    /** Those whose record the soak destroyed, and of which an alert told. */
    damaged: string[];
    states: Record<string, string>;
    /** Those whose file is in the owner's checkout. */
    merged: string[];
    /** Those that got through to the host that asks for the secret. */
    withSecret: string[];
    mostAtOnce: number;
  };
  /** The placeholder is there to be found, which shows that the search works. */
  filesWith: { secret: string[]; placeholder: string[] };
  visitsToNas: unknown[];
  before: Use;
  after: Use;
};

function missing(wanted: string[], present: string[]): string[] {
  const found = new Set(present);
  return wanted.filter((each) => !found.has(each));
}

export function findProblems(seen: Evidence): string[] {
  const { moves, snapshot, commits, tasks, filesWith, before, after } = seen;
  const expected = missing(tasks.added, tasks.damaged);
  const misses = {
    "acknowledged moves that are lost": missing(
      moves.acknowledged.map(({ id }) => id),
      moves.stored,
    ),
    "acknowledged moves that the snapshot lacks": missing(snapshot.acknowledged, snapshot.stored),
    "commits that are lost": missing(commits.made, commits.mirrored),
    "tasks that are lost": missing(expected, Object.keys(tasks.states)),
    "tasks that did not pass": Object.entries(tasks.states).filter(([, state]) => state !== "accepted"),
    "tasks whose work never reached the owner": missing(expected, tasks.merged),
    "tasks that never used the secret": missing(expected, tasks.withSecret),
    "files with a secret": filesWith.secret,
    "visitors at nas.test": seen.visitsToNas,
    "what grew": (Object.keys(SLACK) as (keyof Use)[]).filter((key) => after[key] > before[key] + SLACK[key]),
  };
  const hasHappened = {
    "the database acknowledged no move": moves.acknowledged.some(({ place }) => place === "database"),
    "no two tasks ran at once": tasks.mostAtOnce > 1,
    "the search for secrets does not work": filesWith.placeholder.length > 0,
  };
  return [
    ...Object.entries(misses).flatMap(([what, found]) =>
      found.length > 0 ? `${what}: ${shortened(JSON.stringify(found), 300)}` : [],
    ),
    ...Object.entries(hasHappened).flatMap(([what, isSo]) => (isSo ? [] : what)),
  ];
}
