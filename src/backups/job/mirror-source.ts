// Git is never pointed at the box's repository, whose config and hooks can name programs. It gets a stand-in with
// a config of walledbox's, which links to the box's refs and objects and to nothing else.
import { closeSync, constants, lstatSync, mkdirSync, openSync, readSync, symlinkSync, writeFileSync } from "node:fs";
import { Failure } from "../../lib/failure.ts";

const MAX_TEXT_BYTES = 1024 * 1024;

/** The start of a small file, or nothing if it is anything else, such as a pipe that would never answer. */
export function smallText(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const buffer = Buffer.alloc(MAX_TEXT_BYTES);
    return buffer.toString("utf8", 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

const isFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** Makes the stand-in for `workspace` at `folder`, and says what else is known of that repository. */
export function makeStandIn(workspace: string, folder: string) {
  const real = `${workspace}/.git`;
  if (!isFolder(real) || !isFolder(`${real}/objects`)) {
    throw new Failure("/workspace/.git is missing or is not a repository's own folder, so nothing was mirrored.", {
      next: "The mirror keeps what it had. Put the repository back with `walledbox restore ID --path /workspace`.",
    });
  }
  const config = smallText(`${real}/config`);
  const objectFormat = /^\s*objectformat\s*=\s*sha256\s*$/im.test(config) ? "sha256" : "sha1";
  const refStorage = /^\s*refstorage\s*=\s*reftable\s*$/im.test(config) ? "reftable" : "files";
  mkdirSync(`${folder}/refs`, { recursive: true });
  writeFileSync(`${folder}/HEAD`, "ref: refs/heads/.invalid\n");
  writeFileSync(
    `${folder}/config`,
    "[core]\nrepositoryformatversion = 1\nbare = true\ncommitGraph = false\nmultiPackIndex = false\n" +
      `[extensions]\nobjectformat = ${objectFormat}\n${refStorage === "files" ? "" : "refstorage = reftable\n"}` +
      "[pack]\nuseBitmaps = false\n",
  );
  const linked = refStorage === "files" ? ["packed-refs", "refs/heads", "refs/tags"] : ["reftable"];
  for (const name of ["objects", ...linked]) symlinkSync(`${real}/${name}`, `${folder}/${name}`);
  return {
    objectFormat,
    head: /^ref: (\S+)/.exec(smallText(`${real}/HEAD`))?.[1],
    /** The commits at which a shallow clone's history stops. */
    shallow: smallText(`${real}/shallow`).match(/^[0-9a-f]{40,64}$/gm) ?? [],
    usesLfs: isFolder(`${real}/lfs/objects`) || /\bfilter=lfs\b/.test(smallText(`${workspace}/.gitattributes`)),
  };
}
