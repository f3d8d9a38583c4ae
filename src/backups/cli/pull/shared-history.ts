import { isAbsolute } from "node:path";
import { isSameProject } from "../../../box/project.ts";
import { Failure } from "../../../lib/failure.ts";
import { splitLines } from "../../../lib/lines.ts";
import { shellWord } from "../../../lib/plain-text.ts";
import type { MirrorContents } from "../../job-task.ts";
import { askGit } from "./owner-git.ts";

const MAX_SAMPLE = 200;

/** The commits at which a checkout's history starts, or is cut off if it is shallow. */
export async function listFirstCommits(checkout: string): Promise<string[]> {
  return splitLines(await askGit(checkout, ["rev-list", "--max-parents=0", "--all"])).slice(-MAX_SAMPLE);
}

/** `contents` were read with the checkout's `firstCommits`. */
export async function refuseUnrelated(
  checkout: string,
  box: { name: string; source: string },
  firstCommits: string[],
  contents: MirrorContents,
) {
  const { source } = box;
  const isShallow = (await askGit(checkout, ["rev-parse", "--is-shallow-repository"])).trim() === "true";
  // An empty repository has no history to compare, a shallow one may begin after the box's, and an old program cannot compare any.
  const isUnknown = isShallow || firstCommits.length === 0 || contents.shared.length === 0 || !contents.state;
  if (isUnknown && (await isSameProject(checkout, box))) return;
  const walk = ["rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"];
  if (contents.shared.length > 0 && (await askGit(checkout, walk, contents.shared)) !== "") return;
  const own = isAbsolute(source) && source !== checkout ? `, ${source}` : "";
  throw new Failure(`${checkout} shares no history with the box, so nothing was fetched.`, {
    next: `Run this in the project's own checkout${own}. To fetch into this one anyway, add \`--into ${shellWord(checkout)}\`.`,
  });
}
