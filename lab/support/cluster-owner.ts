import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ENGINE_CONTAINER, podName, setName } from "../../src/kubernetes/names.ts";
import { MODEL_KEY } from "../settings.ts";
import type { LabBox } from "./box.ts";
import { cluster, kubectl, kubectlJson, newHome, newNamespace } from "./cluster.ts";
import { scratchFolder } from "./lab.ts";
import { type RunOptions, succeeds, walledbox } from "./run.ts";

export const podOf = (box: LabBox) => podName(setName(box.name));

/** The API server gives each request through it the rights of this user, and no others. */
function writeKubeconfig(user: string): string {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
  config.users[0].user.as = user;
  const file = join(scratchFolder(), "kubeconfig");
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
  return file;
}

/** An owner with a home and a namespace, whose only rights are those that `engine manifests` prints. */
export async function newOwner() {
  const { name: namespace, address } = newNamespace();
  const user = `owner-of-${namespace}`;
  const env = { WALLEDBOX_HOME: newHome([address]), KUBECONFIG: writeKubeconfig(user) };
  const cli = (args: string[], options: RunOptions = {}) =>
    walledbox(args, { ...options, env: { ...env, ...options.env } });
  const manifests = await succeeds(cli(["engine", "manifests", "--on", address, "--user", user]));
  const applyManifests = () => succeeds(kubectl(["apply", "--filename=-"], { input: manifests }));
  await applyManifests();

  const admin = (args: string[], options?: RunOptions) => kubectl([`--namespace=${namespace}`, ...args], options);
  return {
    namespace,
    address,
    env,
    /** For `startBox`. */
    place: { on: address, env },
    cli,
    applyManifests,
    logIn: () => succeeds(cli(["login", "model", "--on", address], { input: MODEL_KEY })),
    /** kubectl in the namespace, as the cluster's administrator. */
    admin,
    /** The names of the objects of these kinds, a line each. */
    list: (kinds: string) => succeeds(admin(["get", kinds, "--output=name"])),
    readPod: (box: LabBox) => kubectlJson(`--namespace=${namespace}`, "get", "pod", podOf(box)),
    /** The Docker client in the box's pod. */
    docker: (box: LabBox, args: string[], options?: RunOptions) =>
      admin(["exec", podOf(box), `--container=${ENGINE_CONTAINER}`, "--", "docker", ...args], options),
    /** Removes the namespace with whatever a failed test left in it. */
    async remove(): Promise<void> {
      await succeeds(kubectl(["delete", "--filename=-", "--ignore-not-found", "--wait=false"], { input: manifests }));
    },
  };
}
