import { counted, someNames } from "../../lib/plain-text.ts";
import { runProgram } from "../../lib/program.ts";

const ANSWER_WITHIN_MS = 20_000;

/** A sentence that names a checkout's uncommitted files, if git answers and there are any. */
export async function describeUncommitted(folder: string): Promise<string | undefined> {
  const status = [
    "-C",
    folder,
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=normal",
  ];
  const listed = await runProgram("git", status, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) }).catch(() => "");
  const names = listed
    .toString()
    .split("\0")
    .filter(Boolean)
    .map((record) => record.slice(3));
  if (names.length === 0) return undefined;
  return `${counted(names.length, "change")} in ${folder} ${names.length === 1 ? "is" : "are"} not committed: ${someNames(names)}.`;
}
