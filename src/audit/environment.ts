import * as z from "zod";
import { MAX_STDOUT_MIB, type Output } from "../box/command-output.ts";
import { GUEST_ID, PATHS } from "../box/paths.ts";
import type { Step } from "../box/step-graph.ts";
import { Failure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";
import type { Caps } from "../policy/limits.ts";
import type { FiledIssue, RunReport } from "./protocol.ts";

export type Said = Output & { code: number };

export type ShellWork = {
  script: string;
  args?: string[];
  input?: string;
  /** As a user who can change nothing of the project's. */
  asGuest?: boolean;
  withinSeconds?: number;
};

export type Assignment = {
  title: string;
  model: string;
  folder: string;
  prompt: string;
  asGuest: boolean;
  /** The JSON Schema of the answer. */
  shape: object;
  /** Takes a line of progress. */
  onOutput(text: string): void;
};

/** All that an audit or a wave does to the world. What throws here is no fault of an agent's, and is tried again. */
export type Workshop = {
  id: string;
  /** `OWNER/NAME`, if the box has a repository on GitHub. */
  repository: string | undefined;
  caps: Caps;
  sh(command: ShellWork): Promise<Said>;
  /** Ends early if the run is stopped. A `reason` is shown to the owner meanwhile. */
  wait(ms: number, reason?: string): Promise<void>;
  /** One session. It waits out limits, the spending cap and a missing login. */
  session(assignment: Assignment): Promise<{ answer: unknown } | { problem: string }>;
  /** Does `work` unless an earlier attempt at this run did, and stores its result. */
  once<T>(key: string, work: () => Promise<T>): Promise<T>;
  filed(): FiledIssue[];
  saveFiled(issues: FiledIssue[]): void;
  costUsd(): number;
};

/** A run's steps, and its report once they have run. */
export type Plan = { steps: Step[]; report(): RunReport };

/** The box ran a command, and the command said no. Trying the run again would change nothing. */
export class CommandFailure extends Failure {}

/** The whole output of a command that succeeded. Otherwise throws. */
export function requireOutput(what: string, { code, stdout, stderr, isCut }: Said): string {
  if (code !== 0)
    throw new CommandFailure(`Could not ${what} (exit ${code}).`, { output: shortened(stderr || stdout, 2000) });
  if (isCut) throw new CommandFailure(`Could not ${what}: the answer is longer than ${MAX_STDOUT_MIB} MiB.`);
  return stdout;
}

/** The output of a command that must succeed. */
export async function output(shop: Workshop, what: string, command: ShellWork): Promise<string> {
  return requireOutput(what, await shop.sh(command));
}

export function endOf({ stdout, stderr }: Said, length = 3000): string {
  return `${stdout}${stderr}`.trim().slice(-length);
}

export const RUN_FOLDER = "/var/lib/walledbox/runs";

/** A clone at `commit` that belongs to the guest, with no remote. Gives its folder. */
export async function guestCopy(shop: Workshop, name: string, commit: string): Promise<string> {
  const folder = `/tmp/walledbox-${shop.id}/${name}`;
  // The diff makes a partial clone fetch the commit's files, which the guest's clone could not do.
  const script = `cd ${PATHS.workspace}; git diff --shortstat "$(git hash-object -t tree /dev/null)" "$2" >/dev/null
    rm -rf "$1"; mkdir -p "$1.home"; git clone -q --no-hardlinks --no-checkout ${PATHS.workspace} "$1"; cd "$1"
    git checkout -q --detach "$2"; git remote remove origin; chown -R ${GUEST_ID}:${GUEST_ID} "$1" "$1.home"`;
  await output(shop, "copy the repository", { script, args: [folder, commit], withinSeconds: 1800 });
  return folder;
}

export async function removeGuestCopies(shop: Workshop): Promise<void> {
  await shop.sh({ script: 'rm -rf "$1"', args: [`/tmp/walledbox-${shop.id}`] });
}

export async function commitOf(shop: Workshop, revision: string, folder: string = PATHS.workspace): Promise<string> {
  const script = 'git -C "$1" rev-parse --verify --end-of-options "$2^{commit}"';
  return z
    .string()
    .regex(/^[0-9a-f]{40,64}$/)
    .parse((await output(shop, `find the commit ${revision}`, { script, args: [folder, revision] })).trim());
}
