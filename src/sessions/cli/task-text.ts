import { createReadStream } from "node:fs";
import { MAX_TASK_BYTES } from "../../box/warden-protocol.ts";
import { decodeOwnerText } from "../../config/toml-file.ts";
import { errorCode, errorMessage, usageFailure } from "../../lib/failure.ts";
import { refuseBadText, taskTooLong } from "../../tasks/rules.ts";

const CAUSES: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };

/** Reads a file, or standard input for "-". Gives undefined if its text is longer than `maxBytes`. */
export async function readOwnerFile(path: string, maxBytes: number): Promise<string | undefined> {
  // UTF-16 takes twice the room.
  const maxFileBytes = 2 * maxBytes + 2;
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > maxFileBytes) break;
    }
  } catch (error) {
    throw usageFailure(`Cannot read ${path}: ${CAUSES[errorCode(error) ?? ""] ?? errorMessage(error)}.`);
  }
  if (bytes.length > maxFileBytes) return undefined;
  const text = decodeOwnerText(bytes, path === "-" ? "Standard input" : path);
  return Buffer.byteLength(text.trim()) > maxBytes ? undefined : text;
}

/** The task, from the command line or from `--file`. */
export async function taskText(typed: string | undefined, file: string | undefined): Promise<string> {
  if ((typed === undefined) === (file === undefined))
    throw usageFailure("Give the task either in quotes or with --file.");
  const task = (typed ?? (await readOwnerFile(file ?? "", MAX_TASK_BYTES)))?.trim();
  if (task === undefined) throw taskTooLong();
  refuseBadText(task);
  return task;
}
