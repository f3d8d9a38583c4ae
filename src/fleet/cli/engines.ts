// `engine add`, `engine list` and `engine forget`: the engines that this machine knows.

import { existsSync, rmSync } from "node:fs";
import type { Command } from "commander";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { resolveHome } from "../../config/home.ts";
import { connectEngine } from "../../engine/client.ts";
import { type Endpoint, ownerEndpoint } from "../../engine/endpoint.ts";
import { recordPath, rememberEngine } from "../../kill/control/known-engines.ts";
import { isClusterHost, parseClusterAddress } from "../../kubernetes/address.ts";
import { refuseOtherCluster } from "../../kubernetes/cli/other-cluster.ts";
import { clusterAt } from "../../kubernetes/known.ts";
import { kubeconfigVariables } from "../../kubernetes/kubectl.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import { forgetLastSeen, readLastSeen } from "../last-seen.ts";
import { ANSWER_WITHIN_MS, listEngines, listOn } from "./fleet.ts";

type Options = { json?: boolean };

function endpointAt(host: string): Endpoint {
  if (isClusterHost(host)) {
    parseClusterAddress(host);
    return { host, variables: kubeconfigVariables(process.env) };
  }
  if (/^(unix:\/\/\/|(ssh|tcp):\/\/)[^\p{Cc}]+$/u.test(host))
    return ownerEndpoint({ ...process.env, DOCKER_HOST: host, DOCKER_CONTEXT: "" });
  const next = "Write kube://CONTEXT/NAMESPACE, ssh://USER@HOST, tcp://HOST:PORT or unix:///PATH.";
  throw usageFailure(`${JSON.stringify(host)} is not the address of an engine.`, next);
}

async function add(host: string, options: Options): Promise<void> {
  const home = resolveHome(process.env);
  const endpoint = endpointAt(host);
  const cluster = clusterAt(endpoint);
  if (cluster) await refuseOtherCluster(home, cluster);
  const refuse = (error: unknown): never => {
    throw new Failure(`${host} was not added. ${errorMessage(error)}`, {
      next: "Check the address and your access to it.",
    });
  };
  const signal = AbortSignal.timeout(2 * ANSWER_WITHIN_MS);
  const engine = cluster ? undefined : await connectEngine(endpoint, signal).catch(refuse);
  const listed = await listOn(home, { ...endpoint, isCurrent: false });
  const boxes = listed instanceof Failure ? refuse(listed) : listed.map(({ name }) => name);
  rememberEngine(home, { endpoint, name: engine?.name ?? "Docker" });
  if (options.json) sayJson({ host, boxes });
  else say(`Added ${host}, which has ${boxes.length > 0 ? `these boxes: ${boxes.join(", ")}` : "no box yet"}.`);
}

async function list(options: Options): Promise<void> {
  const home = resolveHome(process.env);
  const { engines, problems } = await listEngines(home);
  for (const problem of problems) note(`Warning: ${problem}`);
  if (options.json) sayJson({ engines: engines.map(({ host, isCurrent }) => ({ host, isCurrent })) });
  else sayTable(engines.map(({ host, isCurrent }) => (isCurrent ? [host, "current"] : [host])));
}

async function forget(host: string, options: Options): Promise<void> {
  const home = resolveHome(process.env);
  const { readAllSettings } = await import("../../kubernetes/settings.ts");
  if (isClusterHost(host) && Object.hasOwn(readAllSettings(home), host))
    throw usageFailure(
      `${host} is set up in ${home.clusterSettings}.`,
      "Remove it from that file, and run this again.",
    );
  const boxes = readLastSeen(home, host).map(({ name }) => name);
  if (!existsSync(recordPath(home, host)))
    throw usageFailure(`${host} is not on record.`, "See the engines with `walledbox engine list`.");
  rmSync(recordPath(home, host));
  forgetLastSeen(home, host);
  if (options.json) return sayJson({ host, boxes });
  say(`Forgot ${host}. Nothing there was changed.`);
  if (boxes.length > 0) say(`\`walledbox kill\` no longer reaches these boxes: ${boxes.join(", ")}.`);
}

export function defineKnownEngines(engine: Command): void {
  engine
    .command("add")
    .description("find the boxes on another engine or in a cluster's namespace from this machine")
    .argument("<address>", "kube://CONTEXT/NAMESPACE, or an address as in DOCKER_HOST")
    .action(add);
  engine.command("list").description("list the engines that this machine knows, without asking them").action(list);
  engine
    .command("forget")
    .description("stop looking for boxes on an engine, and leave them as they are")
    .argument("<address>", "as `engine list` shows it")
    .action(forget);
}
