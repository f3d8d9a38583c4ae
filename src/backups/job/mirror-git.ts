import { Failure } from "../../lib/failure.ts";
import { joinLines } from "../../lib/lines.ts";
import { succeeds } from "../../lib/or-else.ts";
import { type OutputOptions, programOutput, runProgram } from "../../lib/program.ts";
import { parseRefs, REF_FORMAT } from "../ref-names.ts";

const ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  // A broken ref is passed over, and does not stop the others.
  GIT_REF_PARANOIA: "0",
};

/** Old, honest repositories have these faults, and none can harm a checkout. */
export const HARMLESS_FAULTS = [
  "zeroPaddedFilemode",
  "badTimezone",
  "badDate",
  "zeroPaddedDate",
  "badEmail",
  "missingEmail",
  "missingSpaceBeforeDate",
  "missingSpaceBeforeEmail",
  "missingNameBeforeEmail",
  "missingTaggerEntry",
];

/** Makes git accept that a promisor pack refers to objects that are not there. It never tries to fetch them. */
export const AS_PARTIAL = ["-c", "remote.elsewhere.promisor=true", "-c", "protocol.allow=never"];

export async function git(repository: string, args: string[], lines: string[] = []): Promise<string> {
  const input = joinLines(lines);
  return (await runProgram("git", [`--git-dir=${repository}`, ...args], { env: ENVIRONMENT, input })).toString();
}

export function gitSucceeds(repository: string, args: string[], lines?: string[]): Promise<boolean> {
  return succeeds(git(repository, args, lines));
}

export function gitStream(args: string[], input: string | AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  return programOutput("git", args, { env: ENVIRONMENT, input });
}

const MAX_OUTPUT_BYTES = 128 * 1024 ** 2;

/** For a question about the box's files, which decide how long the answer is. */
export async function boundedGit(args: string[], options: OutputOptions = {}): Promise<Buffer> {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of programOutput("git", args, { ...options, env: { ...ENVIRONMENT, ...options.env } })) {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) throw new Failure("There are too many names to list.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export const listRefs = async (mirror: string) => parseRefs(await git(mirror, ["for-each-ref", REF_FORMAT]));

/** Those of `ids` that the repository has no object for. */
export async function missingFrom(repository: string, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  return (await git(repository, ["cat-file", "--batch-check"], ids)).match(/^\w+(?= missing$)/gm) ?? [];
}

/** Does `work` for the items, and gives those for which it failed. The list is halved until the bad ones stand alone. */
export async function findFailing<T>(
  items: T[],
  work: (some: T[]) => Promise<unknown>,
  tries = { left: 64 },
): Promise<T[]> {
  if (items.length === 0 || tries.left === 0) return items;
  try {
    await work(items);
    return [];
  } catch {
    tries.left--;
    if (items.length === 1) return items;
    const first = await findFailing(items.slice(0, items.length >> 1), work, tries);
    return [...first, ...(await findFailing(items.slice(items.length >> 1), work, tries))];
  }
}
