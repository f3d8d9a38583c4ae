import pLimit from "p-limit";
import { connectEngine } from "../../engine/client.ts";
import type { Endpoint } from "../../engine/endpoint.ts";
import { describePod } from "../../kubernetes/cluster.ts";
import type { ClusterBox } from "../../kubernetes/cluster-box.ts";
import { turnSwitchOff, turnSwitchOn } from "../../kubernetes/kill-switch.ts";
import { openKnownCluster } from "../../kubernetes/known.ts";
import { MANAGED_SELECTOR, podName } from "../../kubernetes/names.ts";
import { errorMessage } from "../../lib/failure.ts";
import { waitUntil, withTimeout } from "../../lib/wait.ts";
import { endBoxes } from "./end-boxes.ts";

/** A pod that is scaled away can no longer have its permit withdrawn, so it gets this long to answer first. */
const ANSWER_WITHIN_MS = 8000;
/** Longer than a pod's grace period. */
const GONE_WITHIN_MS = 75_000;
const PROCESSES_AT_ONCE = 8;

/**
 * Gives the boxes that were running and whose pods are gone, and what keeps the kill from being confirmed.
 * The switch comes before the list: a `start` either is in the list or sees the switch.
 */
export async function endCluster(known: Endpoint): Promise<{ boxes: string[]; faults: string[] }> {
  const cluster = openKnownCluster(known);
  const faults: string[] = [];
  const noteFault = (what: string) => (error: unknown) => void faults.push(`${what}: ${errorMessage(error)}`);
  await turnSwitchOn(cluster).catch((error) => {
    // A namespace that is set up here and not made yet has no box, and can get none.
    if (errorMessage(error).includes(`namespaces "${cluster.access.namespace}" not found`)) return;
    noteFault("The kill switch could not be saved, so new boxes can still be made")(error);
  });
  const boxes = await cluster.list();

  const [inPod, inApi] = [pLimit(PROCESSES_AT_ONCE), pLimit(PROCESSES_AT_ONCE)];
  async function end({ name, pod }: ClusterBox): Promise<void> {
    if (pod?.isReady) {
      const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
      const ending = inPod(async () => signal.aborted || endBoxes(await connectEngine(cluster.endpoint(name), signal)));
      // Scaling to zero ends the box whatever became of this.
      await withTimeout(ANSWER_WITHIN_MS, ending).catch(() => {});
    }
    await inApi(() => cluster.halt(name, "kill")).catch(noteFault(`"${name}" could not be scaled to zero`));
  }
  await Promise.all(boxes.map(end));

  let left: ClusterBox[] = [];
  async function isOver(): Promise<boolean> {
    left = (await cluster.list()).filter(({ pod, replicas }) => pod !== undefined || replicas > 0);
    return left.every(({ replicas }) => replicas > 0);
  }
  await waitUntil(isOver, { withinMs: GONE_WITHIN_MS, everyMs: 500 });
  for (const box of left) {
    const hold = box.replicas === 0 ? " It will not be started again, but it runs on if its node is cut off." : "";
    faults.push(`The pod of "${box.name}" is not gone: ${describePod(box)}.${hold}`);
  }
  // A pod can outlive its StatefulSet, and is then in no list of boxes.
  const pods = await cluster.kubectl(["get", "pods", "-l", MANAGED_SELECTOR, "-o", "name"]);
  for (const pod of pods.split("\n").filter(Boolean)) {
    if (left.some(({ set }) => pod === `pod/${podName(set)}`)) continue;
    faults.push(`${pod} has no StatefulSet, and MAY STILL BE RUNNING. Have an administrator delete it.`);
  }
  const ended = boxes.filter((box) => (box.pod || box.replicas > 0) && !left.some(({ name }) => name === box.name));
  return { boxes: ended.map(({ name }) => name).sort(), faults };
}

/** Each box stays at zero, as a stopped one. The switch goes last, so that a failure leaves it on. */
export async function releaseCluster(known: Endpoint): Promise<boolean> {
  const cluster = openKnownCluster(known);
  const killed = (await cluster.list()).filter(({ halt }) => halt === "kill");
  await pLimit(PROCESSES_AT_ONCE).map(killed, ({ name }) => cluster.release(name));
  return (await turnSwitchOff(cluster)) || killed.length > 0;
}
