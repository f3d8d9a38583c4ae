// `start --env-file`, and the offer to bring a checkout's ignored .env.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { commandFor } from "../../box/cli/open-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { Step } from "../../box/step-graph.ts";
import { tryGitOutput } from "../../checkout/git.ts";
import { agrees } from "../../cli/ask.ts";
import { note } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { counted, plainLine, shellWord } from "../../lib/plain-text.ts";
import { changeSecrets, listSecrets } from "../control/secrets-client.ts";
import { isBound, type Secret } from "../secret.ts";
import putFile from "./put-file.sh?raw";
import { readSecretFile } from "./read-value.ts";

/** `skipped` names the entries that are not set as variables. A copy of the file still holds them. */
type EnvFile = { path: string; text: string; secrets: Secret[]; skipped: string[] };

/** The box, and the folder or address that its repository came from. */
type Target = { engine: Engine; box: string; source: string };

/** `folder` is the one in the checkout that the box was started from. */
type Offer = { folder?: string; mayAsk: boolean };

async function readEnvFile(path: string): Promise<EnvFile> {
  const { parseEnvFile } = await import("../env-file.ts");
  const text = await readSecretFile(path, path);
  const { secrets, skipped } = parseEnvFile(text);
  for (const { name, reason } of skipped)
    note(plainLine(`${path}: ${name} is not set as a variable, because ${reason}.`));
  return { path, text, secrets, skipped: skipped.map(({ name }) => name) };
}

/** The file that `--env-file` names. A wrong one is refused before anything is made. */
export async function readNamedEnvFile(path: string | undefined): Promise<EnvFile | undefined> {
  const file = path === undefined ? undefined : await readEnvFile(path);
  if (!file || file.text.includes("=")) return file;
  throw usageFailure(`${path} has no variables.`, "Write one NAME=value on each line.");
}

/** The file's path in the checkout, if git ignores it there, which is when the copy leaves it behind. */
async function ignoredPath(checkout: string, path: string): Promise<string | undefined> {
  if (!existsSync(checkout) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const inside = relative(checkout, join(realpathSync(dirname(resolve(path))), basename(path)));
  return (await tryGitOutput(checkout, "check-ignore", "--", `./${inside}`)) ? inside : undefined;
}

/** `--yes` does not answer this, so that no script starts handing over secrets unasked. */
async function offerEnvFile({ box, source }: Target, { folder = "", mayAsk }: Offer): Promise<EnvFile | undefined> {
  for (const path of new Set([join(source, folder, ".env"), join(source, ".env")])) {
    if (!(await ignoredPath(source, path))) continue;
    const question = `Git ignores ${path}, so it is not copied. Bring it into the box? The agent could then read it.`;
    if (mayAsk && (await agrees(question, false))) return readEnvFile(path);
    const command = commandFor(box, `start --env-file ${shellWord(path)}`);
    note(
      plainLine(`Git ignores ${path}, so it is not copied. To bring it, where the agent can read it, run ${command}.`),
    );
    return undefined;
  }
  return undefined;
}

async function bring({ engine, box, source }: Target, { path, text, secrets, skipped }: EnvFile): Promise<string> {
  const bound = (await listSecrets(engine, box)).filter(isBound).map(({ name }) => name);
  const inside = await ignoredPath(source, path);
  const clash = [...secrets.map(({ name }) => name), ...(inside ? skipped : [])].find((name) => bound.includes(name));
  if (clash) {
    throw new Failure(`${clash} is bound to a host, and ${path} would let the box read it.`, {
      next: `Take that line out of the file, or run ${commandFor(box, `secret remove ${clash}`)}.`,
    });
  }
  await changeSecrets(engine, box, { set: secrets });
  const variables = counted(secrets.length, "variable");
  if (!inside) return variables;
  const command = ["sh", "-euc", putFile, "put-file", PATHS.workspace, inside];
  const { exitCode, stderr } = await engine.box(box).exec({ command }, { input: text });
  if (exitCode !== 0) throw new Failure(`${inside} could not be written in the box.`, { output: stderr });
  const rest = skipped.length > 0 ? `, where the agent can also read ${skipped.join(", ")}` : "";
  return `${variables}, and the file ${PATHS.workspace}/${inside}${rest}`;
}

/** The step that brings the named file, or the one that the owner of a new box agrees to bring. */
export async function envFileStep(
  target: Target,
  named: EnvFile | undefined,
  offer?: Offer,
): Promise<Step | undefined> {
  const file = named ?? (offer && (await offerEnvFile(target, offer)));
  return file && { id: "secrets", title: "Bring the env file", needs: ["repository"], run: () => bring(target, file) };
}
