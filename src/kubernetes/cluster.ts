import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { Failure } from "../lib/failure.ts";
import { plainLine } from "../lib/plain-text.ts";
import { waitUntil } from "../lib/wait.ts";
import { formatClusterAddress, podHost } from "./address.ts";
import { type ClusterBox, type Halt, parseClusterBoxes } from "./cluster-box.ts";
import { type ClusterAccess, isConflict, type KubectlOptions, kubectl } from "./kubectl.ts";
import { ANNOTATIONS, claimName, INSTANCE_LABEL, MANAGED_SELECTOR, podName, setName } from "./names.ts";

type Wait = { withinMs: number; signal?: AbortSignal; onOutput?: (text: string) => void };

const LOOK_EVERY_MS = 700;
/** A pod that is missing or failing for this long will not fix itself. */
const STUCK_AFTER_MS = 90_000;

const isFailing = ({ pod }: ClusterBox) =>
  !pod || (pod.isCurrent && /BackOff|Err|Invalid/.test(pod.obstacle?.reason ?? ""));

export function describePod({ pod, replicas }: ClusterBox): string {
  if (!pod) return replicas === 0 ? "it is scaled to zero" : "it has not been created";
  if (pod.isEnding) return `it is ending on the node ${pod.node}`;
  if (pod.isReady) return `it is running on the node ${pod.node}`;
  return plainLine(pod.obstacle?.message || pod.obstacle?.reason || "it is starting").replace(/\.$/, "");
}

/** A namespace that holds boxes. Making the handle asks it nothing. Boxes are given by the owner's names for them. */
export function openCluster(access: ClusterAccess) {
  const address = formatClusterAddress(access);
  const run = (args: string[], options?: KubectlOptions) => kubectl(access, args, options);
  const select = async (selector: string, signal?: AbortSignal) =>
    parseClusterBoxes(JSON.parse(await run(["get", "statefulsets,pods", "-l", selector, "-o", "json"], { signal })));
  const findSet = async (set: string, signal?: AbortSignal) => (await select(`${INSTANCE_LABEL}=${set}`, signal))[0];
  const find = (box: string, signal?: AbortSignal) => findSet(setName(box), signal);
  async function mustFind(box: string, signal?: AbortSignal): Promise<ClusterBox> {
    const found = await find(box, signal);
    if (found) return found;
    throw new Failure(`There is no box named "${box}" on ${address}.`);
  }
  const patch = (box: string, change: object, signal?: AbortSignal) =>
    run(["patch", "statefulset", setName(box), "--type=merge", "-p", JSON.stringify(change)], { signal });

  /** Scales the box, unless it has changed since it was read: a kill that came in between must hold. */
  const scaleFrom = ({ name, resourceVersion }: ClusterBox, replicas: number, halt: Halt | null) =>
    patch(name, { metadata: { resourceVersion, annotations: { [ANNOTATIONS.halt]: halt } }, spec: { replicas } });

  /** Reads the box and acts on it, again if Kubernetes says that it changed meanwhile. */
  async function change(box: string, act: (found: ClusterBox) => Promise<unknown> | undefined): Promise<void> {
    await pRetry(async () => act(await mustFind(box)), {
      retries: 4,
      minTimeout: 0,
      shouldRetry: ({ error }) => isConflict(error),
    });
  }

  return {
    access,
    /** As the owner writes it. */
    address,
    kubectl: run,
    /** For `connectEngine`. */
    endpoint: (box: string) => ({ host: podHost(access, setName(box)), variables: access.variables }),
    list: (signal?: AbortSignal) => select(MANAGED_SELECTOR, signal),
    /** The API server's address, as the kubeconfig gives it. */
    server: () => run(["config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}"]),
    find,
    findSet,
    change,
    apply: (object: object, signal?: AbortSignal) =>
      run(["apply", "--server-side", "--force-conflicts", "--field-manager=walledbox", "-f", "-"], {
        input: JSON.stringify(object),
        signal,
      }),
    /** A JSON merge patch of the box's StatefulSet. */
    patch,

    /** Scales to zero, with no need for the pod or its node. A kill is one request, and no other halt replaces it. */
    async halt(box: string, halt: Halt, signal?: AbortSignal): Promise<void> {
      if (halt !== "kill") return change(box, (found) => scaleFrom(found, 0, found.halt === "kill" ? "kill" : halt));
      await patch(box, { metadata: { annotations: { [ANNOTATIONS.halt]: halt } }, spec: { replicas: 0 } }, signal);
    },
    /** Turns a kill into a stop. */
    release: (box: string) => change(box, (found) => (found.halt === "kill" ? scaleFrom(found, 0, "stop") : undefined)),
    /** Scales to one, unless the box was killed. */
    wake: (box: string) =>
      change(box, (found) => {
        refuseKilled(found);
        return found.replicas === 1 && !found.halt ? undefined : scaleFrom(found, 1, null);
      }),

    /** False if the pod is still there at the end, as one on a node that is down will be. */
    async waitUntilGone(box: string, { withinMs, signal }: Wait): Promise<boolean> {
      const look = ["get", "pod", podName(setName(box)), "--ignore-not-found", "-o", "name"];
      const isGone = async () => (await run(look, { signal })).trim() === "";
      return (await waitUntil(isGone, { withinMs, everyMs: LOOK_EVERY_MS, signal })) ?? false;
    },
    async waitUntilReady(box: string, { withinMs, signal, onOutput }: Wait): Promise<ClusterBox> {
      let said = "";
      let movedAtMs = Date.now();
      for (const deadline = Date.now() + withinMs; ; await sleep(LOOK_EVERY_MS, undefined, { signal })) {
        const found = await mustFind(box, signal);
        refuseKilled(found);
        if (found.pod?.isReady && found.pod.isCurrent) return found;
        const state = describePod(found);
        if (state !== said) onOutput?.(`${state}\n`);
        said = state;
        if (!isFailing(found)) movedAtMs = Date.now();
        if (found.replicas > 0 && Date.now() < Math.min(deadline, movedAtMs + STUCK_AFTER_MS)) continue;
        throw new Failure(`The pod of "${box}" is not ready: ${state}.`, {
          next: `Run \`walledbox doctor --on ${address}\`, or \`kubectl describe pod ${podName(found.set)}\` in that namespace.`,
        });
      }
    },
    /** Deletes the box's data for good, once its pod is gone. The StatefulSet goes last, so that a removal which fails can be run again. */
    async remove(box: string): Promise<void> {
      const set = setName(box);
      await run(["delete", "persistentvolumeclaim", claimName(set), "--ignore-not-found", "--timeout=60s"]);
      await run(["delete", "statefulset", set, "--ignore-not-found", "--wait=false"]);
    },
  };
}

export type Cluster = ReturnType<typeof openCluster>;

export function refuseKilled({ name, halt }: ClusterBox): void {
  if (halt !== "kill") return;
  throw new Failure(`The box "${name}" was killed, so it does not start.`, {
    next: "Run `walledbox release`, then `walledbox start`.",
  });
}
