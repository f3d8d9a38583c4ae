import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { findCheckoutRoot, gitOutput } from "../checkout/git.ts";
import { resolveOrigin, resolveRemote } from "../checkout/remote.ts";
import { Failure, usageFailure } from "../lib/failure.ts";
import { webRemote } from "../policy/repository.ts";

/** Where a box's repository comes from. */
export type Source = {
  kind: "folder" | "url";
  /** An absolute path, or a web address with no credential in it. */
  location: string;
  /** The name that a box made from it gets by default. */
  name: string;
  /** Its remote, if it has one. */
  url: string | undefined;
  /** The folder that was named, relative to the top of the checkout. Empty for the top itself. */
  folder: string;
};

/** Reads what the owner gave as `--repo`. */
export async function resolveSource(text: string): Promise<Source> {
  const url = existsSync(text) || !webRemote(text) ? undefined : await resolveRemote(".", text);
  if (url) return { kind: "url", location: url, url, name: basename(url).replace(/\.git$/, ""), folder: "" };

  const path = text.startsWith("file://") ? fileURLToPath(text) : resolve(text.replace(/^~(?=\/|$)/, homedir()));
  if (text === "" || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageFailure(
      `"${text}" is neither a folder nor a repository's address.`,
      "Give --repo a git checkout, or an https:// address.",
    );
  }
  const checkout = await findCheckoutRoot(path).catch((error) => {
    if (!(error instanceof Failure && error.output)) throw error;
    const next = "Run `git init` there, or give --repo a checkout.";
    throw new Failure(`${path} is not a git checkout that can be read.`, { output: error.output, next, exitCode: 2 });
  });
  const folder = (await gitOutput(path, "rev-parse", "--show-prefix")).replace(/\/$/, "");
  return { kind: "folder", location: checkout, url: await resolveOrigin(checkout), name: basename(checkout), folder };
}
