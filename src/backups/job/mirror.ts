import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";
import { BOX_IN_JOB } from "../job-task.ts";
import type { MirrorReport } from "../protocol.ts";
import { AS_PARTIAL, git, gitStream, gitSucceeds, HARMLESS_FAULTS } from "./mirror-git.ts";
import { copyPartialHistory, hasPromisorPack } from "./mirror-partial.ts";
import { pickDefaultBranch, planMirror, type Refs } from "./mirror-plan.ts";
import { makeStandIn, smallText } from "./mirror-source.ts";

const MAX_REFS = 20_000;
const MAX_LISTED = 100;
const MAX_FAILED_FETCHES = 64;

type Copy = (tips: string[]) => Promise<unknown>;

async function listRefs(repository: string, limit: string[] = []): Promise<Refs> {
  const format = "--format=%(refname) %(objectname)";
  const listed = await git(repository, ["for-each-ref", ...limit, format, "refs/heads", "refs/tags"]);
  return new Map([...listed.matchAll(/^([^ \n]+) (\w+)$/gm)].map(([, ref = "", id = ""]) => [ref, id]));
}

/** Makes the mirror a repository, with none of what a killed job may have left. */
async function prepare(mirror: string, boxFormat: string): Promise<void> {
  for (const folder of ["objects/pack", "refs/heads", "refs/tags"])
    mkdirSync(`${mirror}/${folder}`, { recursive: true });
  const isLeftover = ["(", "-name", "*.lock", "-o", "-path", "*/objects/*/tmp_*", ")"];
  await runProgram("find", [mirror, "-type", "f", ...isLeftover, "-delete"]);
  const write = (name: string, text: string) => writeAtomically(`${mirror}/${name}`, text);
  if (!smallText(`${mirror}/HEAD`)) write("HEAD", "ref: refs/heads/main\n");
  if (smallText(`${mirror}/config`)) return;
  const extensions = boxFormat === "sha1" ? "" : `[extensions]\nobjectformat = ${boxFormat}\n`;
  write(
    "config",
    `[core]\nrepositoryformatversion = ${extensions ? 1 : 0}\nbare = true\nfsync = all\n${extensions}` +
      "[fetch]\nfsckObjects = true\nunpackLimit = 1\n" +
      `[fetch "fsck"]\n${HARMLESS_FAULTS.map((fault) => `${fault} = ignore\n`).join("")}` +
      "[gc]\npruneExpire = never\nautoDetach = false\n",
  );
}

/** Those of `ids` that the mirror has no object for. */
async function missingFrom(mirror: string, ids: string[]): Promise<string[]> {
  return (await git(mirror, ["cat-file", "--batch-check"], ids)).match(/^\w+(?= missing$)/gm) ?? [];
}

function fetchHistory(mirror: string, source: string, tips: string[]): Promise<unknown> {
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--update-shallow"];
  return git(mirror, [...fetch, "--stdin", source], tips);
}

/** Copies the tips, and gives those that failed. The list is halved until the bad ones stand alone. */
async function copyTips(copy: Copy, tips: string[], budget: { left: number }): Promise<string[]> {
  if (tips.length === 0 || budget.left === 0) return tips;
  try {
    await copy(tips);
    return [];
  } catch {
    budget.left--;
    if (tips.length === 1) return tips;
    const first = await copyTips(copy, tips.slice(0, tips.length >> 1), budget);
    return [...first, ...(await copyTips(copy, tips.slice(tips.length >> 1), budget))];
  }
}

/** Writes the refs, and gives those that git would not take. */
async function writeRefs(mirror: string, updates: Refs, before: Refs): Promise<string[]> {
  const write = (entries: [string, string][]) => {
    const lines = entries.map(([ref, tip]) => `${before.has(ref) ? "update" : "create"} ${ref} ${tip}`);
    return gitSucceeds(mirror, ["update-ref", "--stdin"], lines);
  };
  const failed = [];
  if (!(await write([...updates]))) for (const entry of updates) if (!(await write([entry]))) failed.push(entry[0]);
  return failed;
}

export function syncMirror(workspace = `${BOX_IN_JOB}/workspace`, mirror: string = PATHS.mirror) {
  return withScratchFolder(tmpdir(), (source) => syncFrom(source, makeStandIn(workspace, source), mirror));
}

async function syncFrom(source: string, known: ReturnType<typeof makeStandIn>, mirror: string): Promise<MirrorReport> {
  await prepare(mirror, known.objectFormat);
  // The box cannot cut short a history that the mirror has whole.
  const ownEnds = smallText(`${mirror}/shallow`).split("\n").filter(Boolean);
  const ends = new Set([...(await missingFrom(mirror, known.shallow)), ...ownEnds]);
  const shallow = known.shallow.filter((commit) => ends.has(commit));
  if (shallow.length > 0) writeFileSync(`${source}/shallow`, `${shallow.join("\n")}\n`);

  const [box, before] = await Promise.all([listRefs(source, [`--count=${MAX_REFS + 1}`]), listRefs(mirror)]);
  if (box.size > MAX_REFS) throw new Failure(`The box has over ${MAX_REFS} branches and tags, too many to mirror.`);
  const held = new Set(before.values());
  const tips = [...new Set(box.values())].filter((tip) => !held.has(tip));
  // Nor can it leave objects out of a mirror that began with all of them.
  const isPartial = hasPromisorPack(before.size === 0 ? source : mirror);
  const allEnds = [...new Set([...ownEnds, ...shallow])];
  const transfer = { mirror, source, objectFormat: known.objectFormat, held: [...held], shallow: allEnds };
  const copy: Copy = (some) => (isPartial ? copyPartialHistory(transfer, some) : fetchHistory(mirror, source, some));
  const bad = new Set(await copyTips(copy, tips, { left: MAX_FAILED_FETCHES }));
  const sound = new Map([...box].filter(([, tip]) => !bad.has(tip)));
  const follows = (tip: string, earlier: string) => gitSucceeds(mirror, ["merge-base", "--is-ancestor", earlier, tip]);
  const { updates, rewritten, deleted } = await planMirror(sound, before, follows, new Date());

  const count = (refs: Refs, kind: string) => [...refs.keys()].filter((ref) => ref.startsWith(`refs/${kind}/`)).length;
  const chosen = count(before, "heads") === 0 && pickDefaultBranch(sound, known.head);
  if (chosen) await git(mirror, ["symbolic-ref", "HEAD", chosen]);
  const unwritten = await writeRefs(mirror, updates, before);
  if (updates.size > 0) await git(mirror, [...(isPartial ? AS_PARTIAL : []), "gc", "--auto", "--quiet"]);

  const after = await listRefs(mirror);
  const defaultBranch = count(after, "heads") > 0 ? (await git(mirror, ["symbolic-ref", "HEAD"])).trim() : null;
  const gone = deleted.filter((ref) => !box.has(ref));
  // The lists are bounded, and the default branch must not be what is left off.
  const defaultFirst = (a: string, b: string) => Number(b === defaultBranch) - Number(a === defaultBranch);
  return {
    branches: count(after, "heads"),
    tags: count(after, "tags"),
    defaultBranch,
    updated: updates.size - unwritten.length,
    rewritten: rewritten.sort((a, b) => defaultFirst(a.ref, b.ref)).slice(0, MAX_LISTED),
    deleted: gone.sort(defaultFirst).slice(0, MAX_LISTED),
    refused: [...[...box.keys()].filter((ref) => !sound.has(ref)), ...unwritten].slice(0, MAX_LISTED),
    lfs: { used: known.usesLfs, held: false },
  };
}

/** Answers one `git fetch`. */
export function serveMirror(input: AsyncIterable<Buffer>, mirror: string = PATHS.mirror): AsyncGenerator<Buffer> {
  // What a partial mirror lacks is left out, and nothing is sent as a change to an object that the owner may lack.
  const packAnyway = ["-c", 'uploadpack.packObjectsHook=pack() { "$@" --missing=allow-any --no-thin; }; pack'];
  return gitStream([...(hasPromisorPack(mirror) ? packAnyway : []), "upload-pack", mirror], input);
}
