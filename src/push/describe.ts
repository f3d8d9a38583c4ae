import { plainLine, quotedLine } from "../lib/plain-text.ts";
import { hasMoved } from "./place.ts";
import { OWNER_REMOTE, type Placed, type Reason } from "./protocol.ts";

/** A briefing holds only the last few items of news. */
const MAX_NOTES = 4;

const REASONS: Record<Reason, string> = {
  diverged: "it has commits that the pushed branch lacks",
  session: "a session was running",
  worktree: "it is checked out in another worktree",
  operation: "a merge, rebase or similar operation is in progress on it",
  uncommitted: "it is checked out and has uncommitted changes",
  refused: "git refused",
};

const short = (commit: string) => commit.slice(0, 12);

function describeChange({ change, reason, detail }: Placed): string {
  const words = detail ? `: ${quotedLine(detail, 200)}` : ".";
  if (reason) return `was not moved, because ${REASONS[reason]}${words}`;
  if (change === "up-to-date") return "is there already.";
  if (change === "contained") return "has that commit already, and later ones.";
  return `was ${change}${detail ? `, but a submodule is still at its old commit${words}` : "."}`;
}

export function describeForOwner(placed: Placed): string {
  const { name, ref, commit, isNew, replaces } = placed;
  const rewrite = replaces ? `, in place of ${short(replaces)}, which you rewrote` : "";
  const arrival = `${ref} is ${isNew ? "now" : "still"} at ${short(commit)}${rewrite}.`;
  return plainLine(`${arrival} The box's ${name} ${describeChange(placed)}`);
}

function describeForAgent(placed: Placed): string {
  const { name, ref, commit, replaces, reason, detail } = placed;
  const rewrite = replaces ? ` It replaces ${short(replaces)}, which the owner rewrote or dropped.` : "";
  const merge = ` Bring it in with git merge or git rebase before you build on ${name}.`;
  const advice = reason ? merge : detail ? " Run git submodule update before you commit." : "";
  return `The owner pushed ${short(commit)} to ${ref}.${rewrite} The branch ${name} ${describeChange(placed)}${advice}`;
}

/** The notes for the next session. A push that changed nothing and leaves nothing to merge is no news. */
export function writeNews(all: Placed[]): string[] {
  const news = all.filter((placed) => placed.isNew || placed.reason || hasMoved(placed)).map(describeForAgent);
  if (news.length <= MAX_NOTES) return news;
  const more = `The owner pushed ${news.length - MAX_NOTES + 1} more branches. \`git branch -rv --list '${OWNER_REMOTE}/*'\` lists them.`;
  return [...news.slice(0, MAX_NOTES - 1), more];
}
