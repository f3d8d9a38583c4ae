// The box has neither the owner's `insteadOf` rules nor their ssh config, so addresses are resolved before it gets them.
import { isIP } from "node:net";
import { shellWord } from "../lib/plain-text.ts";
import { runProgram } from "../lib/program.ts";
import { githubRepository, webRemote } from "../policy/repository.ts";
import { tryGitOutput } from "./git.ts";

const SSH_ANSWER_WITHIN_MS = 10_000;
/** Public hosts, and the second names under which they serve ssh on port 443. */
const PUBLIC_HOST = /^(?:ssh\.|altssh\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)$/i;
const DOMAIN = /\.([a-z]{2,}|xn--[a-z0-9-]+)$/i;

/** The web host for an ssh host, given the name that ssh really dials. Undefined if neither can be one. */
function webHost(written: string, dialled: string): string | undefined {
  const names = [written, dialled];
  return (
    names.map((name) => PUBLIC_HOST.exec(name)?.[1]).find(Boolean) ??
    [dialled, written].find((name) => DOMAIN.test(name)) ??
    (isIP(dialled) === 4 ? dialled : undefined)
  );
}

/** `ssh -G` prints the settings for a host, and does not connect. */
async function dialledHost(folder: string, host: string): Promise<string> {
  const { GIT_SSH_COMMAND, GIT_SSH = "ssh" } = process.env;
  const ssh =
    GIT_SSH_COMMAND ?? (await tryGitOutput(folder, "config", "--get", "core.sshCommand")) ?? shellWord(GIT_SSH);
  const options = { cwd: folder, signal: AbortSignal.timeout(SSH_ANSWER_WITHIN_MS) };
  const settings = await runProgram("sh", ["-c", `${ssh} -G -- "$1"`, "ssh", host], options).catch(() => "");
  return /^hostname (\S+)$/m.exec(settings.toString())?.[1] ?? host;
}

/** What the box can use for an address in `folder`'s git config: over the web, with no credential. */
export async function resolveRemote(folder: string, written: string): Promise<string | undefined> {
  const isWeb = (address: string) => /^https?:/i.test(address);
  // A rule may send GitHub's addresses to a cache or through ssh, and the repository is still GitHub's.
  const expanded = githubRepository(written)
    ? written
    : await tryGitOutput(folder, "ls-remote", "--get-url", "--", written);
  // TRANSPORT::ADDRESS needs a helper program, and the address may hold a credential in any form.
  if (expanded === undefined || /^[\w+.-]+::/.test(expanded)) return undefined;
  const web = webRemote(expanded);
  if (web === undefined) return isWeb(written) ? webRemote(written) : undefined;
  if (isWeb(expanded)) return web;

  const [, host = "", path = ""] = /^https:\/\/([^/]+)(.*)$/.exec(web) ?? [];
  // ssh matches an alias in the case in which it was written.
  const alias = expanded.slice(expanded.toLowerCase().indexOf(host)).slice(0, host.length);
  const resolved = webHost(host, PUBLIC_HOST.test(host) ? host : await dialledHost(folder, alias));
  return resolved && !path.includes("@") ? webRemote(`https://${resolved}${path}`) : undefined;
}

export async function resolveOrigin(checkout: string): Promise<string | undefined> {
  // Git fetches from the first of several addresses.
  const [written] = (await tryGitOutput(checkout, "config", "--get-all", "remote.origin.url"))?.split("\n") ?? [];
  return written ? resolveRemote(checkout, written) : undefined;
}
