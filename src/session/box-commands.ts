// What a session asks of the box besides the agent. The box may answer anything, or never.
import type { Engine } from "../engine/client.ts";
import { runExec } from "../engine/exec.ts";
import type { SessionEnd } from "../messages/journal-entry.ts";
import { shortened } from "../messages/plain-text.ts";
import { partName } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";

/** Every process of a session inherits this variable, even one that leaves its parent. */
export const SESSION_VARIABLE = "WALLEDBOX_SESSION";
const ANSWER_WITHIN_MS = 20_000;
const MAX_COMMITS = 100;

async function ask(engine: Engine, box: string, command: string[], input?: string): Promise<string> {
  const options = { input, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) };
  const answer = await runExec(engine, partName(box, "box"), { command }, options).catch(() => undefined);
  return answer?.stdout ?? "";
}

/** Ends what earlier sessions left running. */
export async function endSessionProcesses(engine: Engine, box: string): Promise<void> {
  const script = `
    for round in 1 2 3 4 5; do
      ids=$(grep -lsz '^${SESSION_VARIABLE}=' /proc/[0-9]*/environ | cut -d/ -f3)
      [ -n "$ids" ] || exit 0
      kill -KILL $ids
    done`;
  await ask(engine, box, ["sh", "-c", script]);
}

export async function refTips(engine: Engine, box: string): Promise<string[]> {
  const output = await ask(engine, box, ["git", "-C", PATHS.workspace, "rev-parse", "--all", "HEAD"]);
  return output.match(/^[0-9a-f]{40,64}$/gm) ?? [];
}

/** Commits on local branches that `tips` do not hold, oldest first. */
export async function commitsSince(engine: Engine, box: string, tips: string[]): Promise<SessionEnd["commits"]> {
  const log = [
    "log",
    "--ignore-missing",
    "--stdin",
    "--branches",
    "HEAD",
    `-${MAX_COMMITS}`,
    "--reverse",
    "--format=%H %s",
  ];
  const output = await ask(
    engine,
    box,
    ["git", "-C", PATHS.workspace, ...log],
    tips.map((tip) => `^${tip}\n`).join(""),
  );
  const matches = [...output.matchAll(/^([0-9a-f]{40,64}) (.*)$/gm)].slice(0, MAX_COMMITS);
  return matches.map(([, id = "", subject = ""]) => ({ id, subject: shortened(subject, 200) }));
}
