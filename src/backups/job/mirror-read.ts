// What the owner's commands get from the mirror. None of it touches the box's files.
import { existsSync, readFileSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { programOutput } from "../../lib/program.ts";
import { parseOrReport } from "../../lib/record.ts";
import { BOX_STATE_FILE, type BoxState, boxStateRecord } from "../box-state.ts";
import type { MirrorContents } from "../job-task.ts";
import { lfsObjectName } from "../lfs.ts";
import { git, gitStream, listRefs } from "./mirror-git.ts";
import { hasPromisorPack } from "./mirror-partial.ts";

const MAX_ROOTS = 1000;

/** Undefined if there is no record, or a damaged one. The next sync writes it again. */
export function readBoxState(mirror: string = PATHS.mirror): BoxState | undefined {
  const path = `${mirror}/${BOX_STATE_FILE}`;
  return existsSync(path) ? parseOrReport(boxStateRecord, path, readFileSync(path, "utf8"), () => {}) : undefined;
}

/** `commits` are some of a checkout's, to find out whether it shares any history with the box. */
export async function readMirror(commits: string[], mirror: string = PATHS.mirror): Promise<MirrorContents> {
  if (!existsSync(`${mirror}/config`)) return { refs: [], shared: [] };
  // Refs are written before the record, so those that are read after it hold all that it names.
  const state = readBoxState(mirror);
  const refs = [...(await listRefs(mirror))];
  if (commits.length === 0) return { refs, state, shared: [] };
  const history = await git(mirror, ["rev-list", "--parents", "--branches", "--tags", "--glob=refs/work/*"]);
  const all = new Set(history.match(/^\w+/gm));
  const roots = (history.match(/^\w+$/gm) ?? []).slice(-MAX_ROOTS);
  return { refs, state, shared: [...commits.filter((id) => all.has(id)), ...roots] };
}

/** Answers one `git fetch`. */
export function serveMirror(input: AsyncIterable<Buffer>, mirror: string = PATHS.mirror): AsyncGenerator<Buffer> {
  // What a partial mirror lacks is left out, and nothing is sent as a change to an object that the owner may lack.
  const packAnyway = ["-c", 'uploadpack.packObjectsHook=pack() { "$@" --missing=allow-any --no-thin; }; pack'];
  // A sync may move a ref on after the owner has read it.
  const anyCommit = ["-c", "uploadpack.allowAnySHA1InWant=true"];
  return gitStream(
    [...(hasPromisorPack(`${mirror}/objects`) ? packAnyway : []), ...anyCommit, "upload-pack", mirror],
    input,
  );
}

/** A tar of those of the Git LFS objects that the mirror has. */
export function sendLfsObjects(ids: string[], mirror: string = PATHS.mirror): AsyncGenerator<Buffer> {
  const names = ids.map((id) => `lfs/${lfsObjectName(id)}`).filter((name) => existsSync(`${mirror}/${name}`));
  return programOutput("tar", ["-c", "-C", mirror, "--files-from=-"], { input: names.join("\n") });
}
