// Git's config can hold credentials and commands, so the copy gets only the keys that are listed here.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Copy, Original } from "./copy.ts";
import { gitOutput } from "./git.ts";
import { resolveRemote } from "./remote.ts";

/** Keys as git lists them, in the order in which they apply. */
export type Config = [key: string, value: string][];

export async function readConfig(checkout: string): Promise<Config> {
  const records = (await gitOutput(checkout, "config", "--list", "-z")).split("\0").slice(0, -1);
  return records.map((record) => {
    const [key = "", ...lines] = record.split("\n");
    return [key, lines.length === 0 ? "true" : lines.join("\n")];
  });
}

export function lastValue(config: Config, key: string): string | undefined {
  return config.findLast(([name]) => name === key)?.[1];
}

const anyOf = (...patterns: string[]) =>
  new RegExp(`^(${patterns.join("|").replaceAll(".", "\\.").replaceAll("*", ".+")})$`);

/** How files in the work tree are compared with the index. */
const FILE_KEYS = anyOf("core.(filemode|symlinks|autocrlf|eol|checkroundtripencoding)");
/** These describe the owner's file system, and not the box's. */
const OWNER_ONLY_KEYS = anyOf("core.(ignorecase|precomposeunicode)");

const OTHER_KEYS = anyOf(
  "core.(sparsecheckout|sparsecheckoutcone|safecrlf|whitespace|quotepath|commentchar|commentstring|notesref|usereplacerefs)",
  "index.sparse|sparse.expectfilesoutsideofpatterns",
  "status.(showuntrackedfiles|renames|renamelimit|showstash|submodulesummary)",
  "diff.(renames|renamelimit|ignoresubmodules)|i18n.commitencoding|notes.displayref",
  "lfs.(fetchinclude|fetchexclude)",
  "submodule.(active|recurse)|submodule.*.(active|ignore|branch)",
  "branch.*.(merge|rebase)",
  "remote.*.(fetch|tagopt|promisor|partialclonefilter)",
);
const ADDRESS_KEYS = anyOf("remote.*.(url|pushurl|lfsurl)", "submodule.*.url", "lfs.(url|pushurl)");
/** The name of a remote, or else an address. */
const REMOTE_KEYS = anyOf("branch.*.(remote|pushremote)", "remote.pushdefault", "extensions.partialclone");

/** `git fetch --filter ADDRESS` makes a remote whose name is that address, credential included. */
const isNamedByAddress = (key: string) => /^remote\..*:/.test(key);

/** Options that make git see the owner's files as the owner's git does. */
export function fileOptions(config: Config): string[] {
  const entries = config.filter(([key]) => FILE_KEYS.test(key) || OWNER_ONLY_KEYS.test(key));
  // `git init` set this for the temporary folder.
  return [["core.ignorecase", "false"], ...entries].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
}

export function remoteNames(config: Config): string[] {
  const named = config.filter(([key]) => !isNamedByAddress(key));
  return [...new Set(named.flatMap(([key]) => /^remote\.(.+)\.(?:url|fetch)$/s.exec(key)?.[1] ?? []))];
}

/** The remotes that a partial clone fetches its missing objects from. */
export function promisorRemotes(config: Config): string[] {
  return config.flatMap(([key, value]) =>
    key === "extensions.partialclone"
      ? value
      : (/^remote\.(.+)\.(?:promisor|partialclonefilter)$/s.exec(key)?.[1] ?? []),
  );
}

/** The entries for the box. `toWeb` gives the address that the box can use for one of the owner's, if there is one. */
async function carriedConfig(config: Config, toWeb: (address: string) => Promise<string | undefined>) {
  const remotes = new Set([".", ...remoteNames(config)]);
  const carried: Config = [];
  for (const [key, value] of config.filter(([key]) => !isNamedByAddress(key))) {
    if (FILE_KEYS.test(key) || OTHER_KEYS.test(key) || (REMOTE_KEYS.test(key) && remotes.has(value))) {
      carried.push([key, value]);
    } else if (ADDRESS_KEYS.test(key) || REMOTE_KEYS.test(key)) {
      const address = await toWeb(value);
      if (address) carried.push([key, address]);
      // An address alone marks a submodule as initialised.
      else if (key.startsWith("submodule.") && lastValue(config, "submodule.active") === undefined)
        carried.unshift([key.replace(/url$/, "active"), "true"]);
    }
  }
  return carried;
}

/** The text of a config file. `git config` would take one process for each entry. */
export function configText(config: Config): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const sections = new Map<string, string>();
  for (const [key, value] of config) {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
    const heading = `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n`;
    sections.set(heading, `${sections.get(heading) ?? ""}\t${name} = ${quoted(value)}\n`);
  }
  return [...sections].flat().join("");
}

/** Replaces the config that `git init` wrote, which describes this machine's file system. */
export async function writeConfig(original: Original, copy: Copy, more: Config = []): Promise<Config> {
  const addresses = new Map<string, Promise<string | undefined>>();
  const config = await carriedConfig(original.config, (address) => {
    const resolved = addresses.get(address) ?? resolveRemote(original.checkout, address);
    addresses.set(address, resolved);
    return resolved;
  });
  const format = lastValue(original.config, "extensions.objectformat") ?? "sha1";
  const hasExtensions = format !== "sha1" || promisorRemotes(config).length > 0;
  config.unshift(["core.repositoryformatversion", hasExtensions ? "1" : "0"], ["core.bare", "false"]);
  if (format !== "sha1") config.push(["extensions.objectformat", format]);
  config.push(...more);
  writeFileSync(join(copy.gitFolder, "config"), configText(config));
  return config;
}
