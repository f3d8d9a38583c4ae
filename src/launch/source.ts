import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure, usageFailure } from "../messages/failure.ts";
import { webRemote } from "../walls/repository.ts";
import { checkoutOf, originOf } from "./git-copy.ts";

/** Where a box's repository comes from. */
export type Source = {
  kind: "folder" | "url";
  /** An absolute path, or a web address with no credential in it. */
  location: string;
  /** The name that a box made from it gets by default. */
  name: string;
  /** Its remote, if it has one. */
  url: string | undefined;
};

/** Reads what the owner gave as `--repo`. */
export async function sourceOf(text: string): Promise<Source> {
  const url = existsSync(text) ? undefined : webRemote(text);
  if (url) return { kind: "url", location: url, url, name: basename(url).replace(/\.git$/, "") };

  const path = text.startsWith("file://") ? fileURLToPath(text) : resolve(text.replace(/^~(?=\/|$)/, homedir()));
  if (text === "" || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageFailure(
      `"${text}" is neither a folder nor a repository's address.`,
      "Give --repo a git checkout, or an https:// address.",
    );
  }
  const checkout = await checkoutOf(path).catch((error) => {
    if (!(error instanceof Failure && error.output)) throw error;
    const next = "Run `git init` there, or give --repo a checkout.";
    throw new Failure(`${path} is not a git checkout that can be read.`, { output: error.output, next, exitCode: 2 });
  });
  return { kind: "folder", location: checkout, url: await originOf(checkout), name: basename(checkout) };
}
