import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { assembleFiles } from "../../harness/assemble.ts";
import { type HarnessFiles, harnessHash, INVARIANTS_FILE, ROLES_FILE } from "../../harness/folder.ts";
import { builtInFiles, harnessToInstall } from "../../harness/install.ts";
import { parseInvariants } from "../../harness/invariants.ts";
import { harnessSettingsSchema, type InstalledHarness } from "../../harness/settings.ts";
import { usageFailure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";

export const armSchema = z.strictObject({
  /** As the owner named it. */
  name: z.string(),
  source: z.enum(["none", "built-in", "folder", "git"]),
  /** The folder, or the commit and the path in it. */
  location: z.string(),
  /** Null for no harness. */
  hash: z.string().nullable(),
});
export type ArmOutline = z.output<typeof armSchema>;

const NEXT = 'Name a folder, a git ref (REF, or REF:FOLDER if it is not in plugin/), "built-in" or "none".';

/** The files that a box gets from this folder, or from the built-in harness if it is empty. */
function filesInstalledFrom(folder: string): HarnessFiles {
  return assembleFiles(harnessToInstall(harnessSettingsSchema.parse({ folder }), folder), builtInFiles());
}

async function readRef(name: string): Promise<{ location: string; files: HarnessFiles }> {
  const git = async (...args: string[]) => runProgram("git", args);
  const [ref = "", inside = "plugin"] = name.split(/:(.*)/s);
  const found = await git("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`).catch(() => {
    throw usageFailure(`${name} is neither a folder nor a git ref of this folder's repository.`, NEXT);
  });
  const commit = found.toString().trim();
  const location = `${commit}:${inside}`;
  const listed = await git("ls-tree", "-rz", "--name-only", "--full-tree", location).catch(() => "");
  const isPart = (path: string) => [INVARIANTS_FILE, ROLES_FILE].includes(path) || /^agents\/[^/]+\.md$/.test(path);
  const paths = listed.toString().split("\0").filter(isPart);
  if (!paths.includes(INVARIANTS_FILE)) throw usageFailure(`${ref} has no ${join(inside, INVARIANTS_FILE)}.`, NEXT);

  return withScratchFolder(tmpdir(), async (folder) => {
    for (const path of paths) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), await git("cat-file", "blob", `${commit}:${join(inside, path)}`));
    }
    return { location, files: filesInstalledFrom(folder) };
  });
}

/** `files` are null for no harness. */
export async function readArm(name: string) {
  const arm = (source: ArmOutline["source"], location: string, files: HarnessFiles | null) => ({
    outline: { name, source, location, hash: files && harnessHash(files) },
    files,
  });
  if (name === "none") return arm("none", "", null);
  if (name === "built-in") return arm("built-in", "", filesInstalledFrom(""));
  if (statSync(name, { throwIfNoEntry: false })?.isDirectory())
    return arm("folder", resolve(name), filesInstalledFrom(resolve(name)));
  const { location, files } = await readRef(name);
  return arm("git", location, files);
}

/** Whether the arm's source still gives what was planned. A commit cannot change. */
export function isArmUnchanged({ source, location, hash }: ArmOutline): boolean {
  return source === "none" || source === "git" || harnessHash(filesInstalledFrom(location)) === hash;
}

/** The record that installs these files in a box, with the default settings. */
export function installedHarness(files: HarnessFiles | null): InstalledHarness {
  const settings = harnessSettingsSchema.parse({ enabled: files !== null });
  return { settings, files: files ?? {}, extraInvariants: [] };
}

export function listInvariantIds(files: HarnessFiles | null): string[] {
  return parseInvariants(files?.[INVARIANTS_FILE] ?? "").invariants.flatMap(({ id }) => id ?? []);
}
