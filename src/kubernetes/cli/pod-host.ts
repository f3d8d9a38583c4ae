// Makes or wakes a box's pod, so that `start` can go on as it does on any engine.

import { withBoxLock } from "../../box/cli/box-lock.ts";
import { findElsewhere } from "../../box/cli/open-box.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import type { Step, StepContext } from "../../box/step-graph.ts";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { readExtraCa } from "../../config/extra-ca.ts";
import type { Home } from "../../config/home.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { connectEngine } from "../../engine/client.ts";
import { locateEngine } from "../../engine/locate.ts";
import { rememberBox } from "../../fleet/last-seen.ts";
import { rememberEngine } from "../../kill/control/known-engines.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { errorMessage, explainError, Failure } from "../../lib/failure.ts";
import { refuseInadmissible, requireStorageClass } from "../admission.ts";
import { type Cluster, refuseKilled } from "../cluster.ts";
import type { ClusterBox } from "../cluster-box.ts";
import { learnHosts } from "../cluster-hosts.ts";
import { engineRecipe } from "../control/engine-image.ts";
import { NoBuilder, publish, publishedName } from "../control/registry.ts";
import { hangUp } from "../dial.ts";
import { refuseWhileClusterKilled } from "../kill-switch.ts";
import { type PodPlan, statefulSet, volumeClaim } from "../objects.ts";
import { refuseNewerPod, storedSettings } from "../pod-facts.ts";
import { shareOf } from "../pod-size.ts";
import { readSettings } from "../settings.ts";
import { chooseArchitecture, plannedShare, readRegistryCa, requireSettings } from "./open-cluster.ts";
import { refuseOtherCluster } from "./other-cluster.ts";

/** An autoscaler may have to add a node first. */
const READY_WITHIN_MS = 600_000;

type Wanted = { name: string; source: string; yes?: boolean };

/** What the owner's engine needs in order to build an image. */
export function builderFor(home: Home, folders: string[], yes: boolean | undefined) {
  const walls = folders.map((folder) => readBoxFiles(folder).walls).find(Boolean);
  return { home, mayInstall: yes === true, outbound: walls && { walls: walls.value, extraCa: readExtraCa(walls) } };
}

async function createClaim(cluster: Cluster, plan: PodPlan): Promise<void> {
  const claim = volumeClaim(plan);
  const look = ["get", "persistentvolumeclaim", claim.metadata.name, "--ignore-not-found"];
  const found = await cluster.kubectl([...look, "-o", "jsonpath={.metadata.name} {.metadata.deletionTimestamp}"]);
  const [exists, isEnding] = found.trim().split(" ");
  if (isEnding) {
    throw new Failure(`The volume of an earlier box named "${plan.box}" is still being deleted.`, {
      next: "Try again in a minute, or choose another name with --box NAME.",
    });
  }
  if (!exists) await cluster.kubectl(["create", "-f", "-"], { input: JSON.stringify(claim) });
}

function podSteps(home: Home, cluster: Cluster, { name, source, yes }: Wanted, found: ClusterBox | undefined): Step[] {
  const own = found ? readSettings(home, cluster.access) : requireSettings(home, cluster);
  const settings = own ?? storedSettings(found as ClusterBox);
  const folders = [boxFolder(home, name), home.defaults];
  const recipe = engineRecipe();
  const plan: PodPlan = {
    box: name,
    source: found?.source ?? source,
    settings,
    image: found?.image ?? "",
    architecture: found?.architecture ?? "",
    registryCa: readRegistryCa(home, settings),
    share: found ? shareOf(found.limits) : plannedShare(folders),
  };
  let unpublished: NoBuilder | undefined;

  async function examine(): Promise<undefined> {
    await refuseWhileClusterKilled(cluster);
    plan.architecture ||= await chooseArchitecture(cluster, settings);
    if (own) plan.image = publishedName(recipe.name, { ...settings, architecture: plan.architecture });
    if (!found?.pod) await refuseInadmissible(cluster, plan);
    if (!found)
      await Promise.all([requireStorageClass(cluster, settings), learnHosts(cluster, settings.cluster_ranges, [])]);
  }

  async function publishImage(context: StepContext): Promise<string> {
    // A box that has its image must start even when the registry cannot be asked from here.
    if (plan.image === found?.image && !/pull/i.test(found.pod?.obstacle?.reason ?? "")) return "in use";
    try {
      const destination = { registry: settings.registry, architecture: plan.architecture };
      return await publish(builderFor(home, folders, yes), recipe, destination, context);
    } catch (error) {
      if (!(error instanceof NoBuilder)) throw error;
      // Someone else may have pushed it. A box that has an image does not count on that.
      unpublished = error;
      if (found) plan.image = found.image;
      return "no engine here can build it";
    }
  }

  async function startPod({ signal, onOutput }: StepContext): Promise<string> {
    // Before anything exists, so that `kill` and `destroy` find whatever an interruption leaves.
    rememberEngine(home, { endpoint: cluster.endpoint(name), name: "Docker" });
    rememberBox(home, cluster.address, { name, source: plan.source });
    // A machine that has no settings for the cluster leaves the pod as it was made.
    if (own) await cluster.apply(statefulSet(plan), signal);
    await createClaim(cluster, plan);
    await cluster.wake(name);
    // A kill that came meanwhile may not have seen this box.
    await refuseWhileClusterKilled(cluster).catch(async (error) => {
      if (errorMessage(error).includes("kill switch")) await cluster.halt(name, "kill");
      throw error;
    });
    const { pod } = await cluster
      .waitUntilReady(name, { withinMs: READY_WITHIN_MS, signal, onOutput })
      .catch((error) => {
        if (!(unpublished && error instanceof Failure && /pull/i.test(error.message))) throw error;
        throw new Failure(error.message, { next: explainError(unpublished) });
      });
    return `on the node ${pod?.node}`;
  }

  return [
    { id: "cluster", title: `Check ${cluster.address}`, needs: [], run: examine },
    ...(own
      ? [{ id: "engine-image", title: "Publish the engine's image", needs: ["cluster"], run: publishImage }]
      : []),
    { id: "pod", title: "Start the pod", needs: [own ? "engine-image" : "cluster"], run: startPod },
  ];
}

const nameInUse = (name: string, host: string) =>
  new Failure(`There is already a box named "${name}", on ${host}.`, { next: "Choose another name with --box NAME." });

/** Two boxes of one name would share their walls.toml, and commands would find only one of them. */
export async function refuseNameInUse(home: Home, name: string): Promise<void> {
  const { engine } = await locateEngine(home.engine);
  const isHere = engine && (await listBoxes(engine)).some((box) => box.name === name);
  const host = isHere ? engine.endpoint.host : (await findElsewhere({ box: name }, { searches: false }))?.host;
  if (host !== undefined) throw nameInUse(name, host);
}

export async function openPodHost(home: Home, cluster: Cluster, wanted: Wanted) {
  refuseWhileKilled(home);
  await refuseOtherCluster(home, cluster);
  await withBoxLock(
    home,
    wanted.name,
    async () => {
      const found = await cluster.find(wanted.name);
      if (found) for (const refuse of [refuseNewerPod, refuseKilled]) refuse(found);
      await runSteps(podSteps(home, cluster, wanted, found));
    },
    "starting",
  );
  hangUp(cluster.endpoint(wanted.name));
  const engine = await connectEngine(cluster.endpoint(wanted.name));
  return { engine, facts: await engine.facts(), home, mayInstall: wanted.yes === true };
}

/** A box that was stopped or made from a repository is not one that an interrupted `start --from` left. */
export async function openPodForArchive(home: Home, cluster: Cluster, wanted: Wanted) {
  const found = await cluster.find(wanted.name);
  if (found?.halt || found?.source) throw nameInUse(wanted.name, cluster.address);
  if (!found) await refuseNameInUse(home, wanted.name);
  return openPodHost(home, cluster, wanted);
}
