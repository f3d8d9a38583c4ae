import type { Command } from "commander";
import { commandFor, openBox, openRunningBox } from "../../box/cli/open-box.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { awaitDockerSteps } from "../../containers/control/steps.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { parseHost } from "../../policy/host.ts";
import { hostedRepository } from "../../policy/repository.ts";
import { retryFailedSetup } from "../../setup/cli/retry.ts";
import { changeSecrets, listSecrets } from "../control/secrets-client.ts";
import { TRUST_AUTHORITY } from "../protocol.ts";
import { hostProblem, isBound, nameProblem, placeholderFor, type Secret } from "../secret.ts";
import { readValue } from "./read-value.ts";

function checkedHost(typed: string): string {
  const bare = typed.replace(/^https:\/\//i, "").replace(/(:443)?\/?$/, "");
  const host = parseHost(bare)?.text ?? bare;
  const problem = hostProblem(host);
  if (problem) throw usageFailure(`The host ${problem}.`);
  return host;
}

function describe({ name, hosts }: Pick<Secret, "name" | "hosts">) {
  return isBound({ hosts })
    ? { name, kind: "bound", hosts, placeholder: placeholderFor(name) }
    : { name, kind: "variable", hosts, placeholder: null };
}

async function set(name: string, options: BoxOptions & { host?: string[]; file?: string }, command: Command) {
  if (command.args.length > 1 || name.includes("=")) {
    const next = "Give only the name, and then the value at the prompt, on standard input or with --file.";
    throw usageFailure(
      "A secret's value is never an argument, which other programs and your shell's history can see.",
      next,
    );
  }
  const problem = nameProblem(name);
  if (problem) throw usageFailure(`The secret's name ${problem}.`, "Choose another name.");
  const hosts = [...new Set((options.host ?? []).map(checkedHost))];
  const bound = isBound({ hosts });
  const opened = await openRunningBox(options, bound ? ["gate", "warden", "box"] : ["gate"]);
  const { engine, box } = opened;
  if (bound && box.isTrusted) {
    throw new Failure("A trusted box's traffic does not go through the gate, so a secret cannot be bound to a host.", {
      next: "Leave out --host to give the box the value itself.",
    });
  }
  // Forgetting --host when a token is renewed must not hand it to the box.
  const earlier = (await listSecrets(engine, box.name)).find((each) => each.name === name);
  if (!bound && earlier && isBound(earlier)) {
    throw new Failure(`${name} is bound to ${earlier.hosts.join(", ")}, and without --host the box could read it.`, {
      next: `Add --host ${earlier.hosts.join(" --host ")}, or first run ${commandFor(box.name, `secret remove ${name}`)}.`,
    });
  }
  const value = await readValue(name, options.file, bound);
  await changeSecrets(engine, box.name, { set: [{ name, value, hosts, isMasked: true }] });
  if (bound) await callWarden(engine, box.name, TRUST_AUTHORITY, undefined);
  const installed = bound ? await readInstalled(engine, box.name) : undefined;
  // The first bound secret changes the box's certificates, which restarts the sidecar.
  if (installed?.sidecarImage && box.state === "running") await runSteps(awaitDockerSteps(engine, installed, []));
  if (bound && earlier && !isBound(earlier))
    note(
      `The box could read ${name} until now. Its old value may still be in a running program, a copied env file or a snapshot, so bind a new one.`,
    );
  const repository = installed && hostedRepository(installed.walls.repository.url);
  if (repository && hosts.includes(repository.origin.hostname))
    note(
      `That host has the box's repository. If ${name} can write there, the gate cannot keep the agent off the default branch, so use a token that can only read.`,
    );
  if (box.state === "running") await retryFailedSetup(opened);
  if (options.json) return sayJson(describe({ name, hosts }));
  say(
    bound
      ? `In the box, $${name} is a placeholder. The gate puts the secret in its place in the headers of HTTPS requests to ${hosts.join(", ")}.`
      : `In the box, $${name} is the secret itself, so the agent can read it.`,
  );
  say("Sessions, shells and services get the variable when they next start.");
}

async function list(options: BoxOptions): Promise<void> {
  const { engine, box } = await openBox(options);
  const secrets = await listSecrets(engine, box.name);
  if (options.json) return sayJson({ name: box.name, secrets: secrets.map(describe) });
  if (secrets.length === 0) return say(`The box "${box.name}" has no secrets.`);
  sayTable([
    ["NAME", "THE BOX HOLDS", "BOUND TO"],
    ...secrets.map((each) => [each.name, isBound(each) ? "a placeholder" : "the value", each.hosts.join(", ") || "-"]),
  ]);
}

async function remove(names: string[], options: BoxOptions): Promise<void> {
  const { engine, box } = await openRunningBox(options, ["gate"]);
  const known = (await listSecrets(engine, box.name)).map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Failure(`The box "${box.name}" has no secret named ${unknown}. Nothing was removed.`, {
      next: `See its secrets with ${commandFor(box.name, "secret list")}.`,
    });
  }
  const { removed } = await changeSecrets(engine, box.name, { remove: names });
  if (options.json) return sayJson({ name: box.name, removed });
  say(`Removed ${removed.join(", ")}. A secret stays valid until you revoke it with the service that issued it.`);
}

export function define(command: Command): void {
  command.command("list", { isDefault: true }).description("list the box's secrets, without their values").action(list);
  command
    .command("set")
    .description("store a secret, from a hidden prompt, standard input or a file")
    .argument("<name>", "the name of its variable in the box")
    .option(
      "--host <host>",
      "keep the value in the gate, which sends it to this host alone; may be repeated",
      (host: string, earlier: string[] = []) => [...earlier, host],
    )
    .option("--file <path>", "read the value from this file")
    // commander's own error would repeat the extra argument, which may be the secret.
    .allowExcessArguments()
    .action(set);
  command.command("remove").description("remove secrets").argument("<name...>", "their names").action(remove);
}
