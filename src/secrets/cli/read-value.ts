import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { decodeOwnerText } from "../../config/toml-file.ts";
import { errorCode, Failure, usageFailure } from "../../lib/failure.ts";
import { readHidden } from "../../login/cli/secret-input.ts";
import { valueProblem } from "../secret.ts";

const MAX_BYTES = 256 * 1024;

async function readText(stream: Readable, name: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of stream) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_BYTES) throw usageFailure(`${name} is larger than ${MAX_BYTES / 1024} KiB.`);
  }
  return decodeOwnerText(bytes, name);
}

/** The file may be a pipe, such as `<(pass show token)`. */
export function readSecretFile(path: string, name: string): Promise<string> {
  return readText(createReadStream(path), name).catch((error) => {
    if (error instanceof Failure) throw error;
    throw usageFailure(`${name} cannot be read (${errorCode(error)}).`, "Check its path, and try again.");
  });
}

/** From a file, a prompt that does not show it, or standard input. */
export async function readValue(name: string, file: string | undefined, isBound: boolean): Promise<string> {
  const given =
    file !== undefined
      ? await readSecretFile(file, "The file given with --file")
      : await (process.stdin.isTTY ? readHidden(`value of ${name}`) : readText(process.stdin, "Standard input"));
  // A header cannot begin or end with a space, and a token is often copied with its quotes.
  const value = isBound ? given.trim().replace(/^(["'])(.*)\1$/, "$2") : given.replace(/\n+$/, "");
  const problem =
    value === "" ? "is empty" : value.startsWith(`${name}=`) ? "begins with the name" : valueProblem(value, isBound);
  if (!problem) return value;
  throw usageFailure(
    `The value of ${name} ${problem}.`,
    "Give the value by itself: at the prompt, on standard input or with --file.",
  );
}
