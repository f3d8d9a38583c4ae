import { createReadStream } from "node:fs";
import { MAX_TASK_BYTES } from "../../box/warden-protocol.ts";
import { decodeOwnerText } from "../../config/toml-file.ts";
import { errorCode, errorMessage, usageFailure } from "../../lib/failure.ts";

const CAUSES: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
/** UTF-16 takes twice the room. */
const MAX_FILE_BYTES = 2 * MAX_TASK_BYTES + 2;

const tooLong = () =>
  usageFailure(
    `The task is longer than ${MAX_TASK_BYTES / 1024} KiB.`,
    "Put it in a file of the repository, and name that file.",
  );

async function readTask(path: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_FILE_BYTES) break;
    }
  } catch (error) {
    throw usageFailure(`Cannot read ${path}: ${CAUSES[errorCode(error) ?? ""] ?? errorMessage(error)}.`);
  }
  if (bytes.length > MAX_FILE_BYTES) throw tooLong();
  return decodeOwnerText(bytes, path === "-" ? "Standard input" : path);
}

/** The task, from the command line or from `--file`. */
export async function taskText(typed: string | undefined, file: string | undefined): Promise<string> {
  if ((typed === undefined) === (file === undefined))
    throw usageFailure("Give the task either in quotes or with --file.");
  const task = (typed ?? (await readTask(file ?? ""))).trim();
  if (task === "") throw usageFailure("The task is empty.");
  if (Buffer.byteLength(task) > MAX_TASK_BYTES) throw tooLong();
  return task;
}
