// Whether a checkout on the owner's machine and a box hold the same project. The box itself is not asked.
import { isAbsolute } from "node:path";
import { tryGitOutput } from "../checkout/git.ts";
import { githubRepository, webRemote } from "../policy/repository.ts";
import { gitRemoteName } from "./names.ts";

const lines = async (folder: string, ...args: string[]) =>
  ((await tryGitOutput(folder, ...args)) ?? "").split("\n").filter(Boolean);

/** One spelling for the several addresses of a repository. */
function plainAddress(address: string): string {
  const plain = githubRepository(address) ?? webRemote(address)?.replace(/^https?:\/\//, "") ?? address;
  return plain.replace(/(\.git)?\/*$/, "").toLowerCase();
}

async function listAddresses(checkout: string): Promise<string[]> {
  const listed = await lines(checkout, "remote", "--verbose");
  return listed.flatMap((line) => /\t(.+) \(fetch\)/.exec(line)?.[1] ?? []).map(plainAddress);
}

const listFirstCommits = (checkout: string, ...refs: string[]) =>
  lines(checkout, "rev-list", "--max-parents=0", ...refs, "--");

const overlap = (some: string[], others: string[]) => some.some((each) => others.includes(each));

/** True for the box's own checkout, its worktrees, other clones of it, and a checkout that has pulled its history. */
export async function isSameProject(checkout: string, { name, source }: { name: string; source: string }) {
  if (checkout === source) return true;
  const isFolder = isAbsolute(source);
  const addresses = [plainAddress(source), ...(isFolder ? await listAddresses(source) : [])];
  if (overlap(await listAddresses(checkout), addresses)) return true;
  const [own, pulled, original] = await Promise.all([
    listFirstCommits(checkout, "--branches", "--ignore-missing", "HEAD"),
    listFirstCommits(checkout, `--remotes=${gitRemoteName(name)}`),
    isFolder ? listFirstCommits(source, "--branches", "--ignore-missing", "HEAD") : [],
  ]);
  return overlap(own, [...pulled, ...original]);
}
