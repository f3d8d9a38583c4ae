// Questions to one of the owner's repositories about objects that came from the box.

import { git } from "../../../checkout/git.ts";
import { joinLines } from "../../../lib/lines.ts";
import { succeeds } from "../../../lib/or-else.ts";
import { parseRefs, REF_FORMAT, type Refs } from "../../ref-names.ts";

/** A partial clone would otherwise ask its remote for each object that it lacks. */
const OFFLINE = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_NO_REPLACE_OBJECTS: "1" };

export async function askGit(
  folder: string,
  args: string[],
  lines: string[] = [],
  signal?: AbortSignal,
): Promise<string> {
  const input = joinLines(lines);
  return (await git(folder, args, { input, env: OFFLINE, signal })).toString();
}

export const gitSucceeds = (folder: string, args: string[], lines?: string[]) => succeeds(askGit(folder, args, lines));

export const excluding = (tips: Iterable<string>) => [...tips].map((tip) => `^${tip}`);

export const listRefs = async (folder: string): Promise<Refs> =>
  parseRefs(await askGit(folder, ["for-each-ref", REF_FORMAT]));

export const isAncestor = (folder: string, earlier: string, tip: string) =>
  gitSucceeds(folder, ["merge-base", "--is-ancestor", earlier, tip]);
