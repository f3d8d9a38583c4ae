// The logins of all boxes in a namespace are one Secret. Each pod mounts it, and gives it to the gate alone.
// It passes through kubectl's standard input and output, and is never an argument.
import { createHash } from "node:crypto";
import pLimit from "p-limit";
import * as z from "zod";
import { errorMessage, Failure } from "../lib/failure.ts";
import { tryParseJson } from "../lib/lines.ts";
import { waitUntil } from "../lib/wait.ts";
import { parseSharedLogins, SHARED_LOGINS_FILE, sharedLoginsRecord } from "../login/login-files.ts";
import type { Cluster } from "./cluster.ts";
import type { ClusterBox } from "./cluster-box.ts";
import { ENGINE_CONTAINER, LOGINS, MANAGED_LABELS, podName } from "./names.ts";

/** A kubelet that is not prompted looks at its pods' Secrets about once a minute. */
const ARRIVES_WITHIN_MS = 120_000;
const PODS_AT_ONCE = 8;

const secretSchema = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  data: z.record(z.string(), z.string()).default({}),
});

async function readSecret(cluster: Cluster) {
  const answer = await cluster.kubectl(["get", "secret", LOGINS.secret, "--ignore-not-found", "-o", "json"]);
  if (answer.trim() === "") return undefined;
  // The parser's own message may quote it.
  const secret = secretSchema.safeParse(tryParseJson(answer)).data;
  if (!secret) throw new Failure(`kubectl did not give the Secret ${LOGINS.secret} as JSON.`);
  const encoded = secret.data[SHARED_LOGINS_FILE];
  return { ...secret.metadata, text: encoded && Buffer.from(encoded, "base64").toString() };
}

/** The text of each login's file, by its name. */
export async function readSharedLogins(cluster: Cluster): Promise<Map<string, string>> {
  const text = (await readSecret(cluster))?.text;
  return text ? parseSharedLogins(text) : new Map();
}

/** `kubectl apply` is not used, since it can keep a copy in an annotation. Gives the digest of what is stored. */
export async function changeSharedLogins<T>(
  cluster: Cluster,
  edit: (files: Map<string, string>) => T,
  parse = parseSharedLogins,
): Promise<{ result: T; digest: string | undefined }> {
  for (let attempt = 1; ; attempt++) {
    const before = await readSecret(cluster);
    const files = before?.text ? parse(before.text) : new Map<string, string>();
    const result = edit(files);
    if (!before && files.size === 0) return { result, digest: undefined };
    const text = sharedLoginsRecord.stringify({ files: Object.fromEntries(files) });
    const encoded = Buffer.from(text).toString("base64");
    const metadata = {
      name: LOGINS.secret,
      labels: MANAGED_LABELS,
      resourceVersion: before?.resourceVersion,
    };
    const input = JSON.stringify({
      apiVersion: "v1",
      kind: "Secret",
      metadata,
      data: { [SHARED_LOGINS_FILE]: encoded },
    });
    try {
      if (text !== before?.text) await cluster.kubectl([before ? "replace" : "create", "-f", "-"], { input });
      return { result, digest: createHash("sha256").update(text).digest("hex") };
    } catch (error) {
      if (attempt < 5 && /has been modified|already exists/.test(errorMessage(error))) continue;
      // An admission webhook may quote what it refuses, whole or cut short.
      const cause = errorMessage(error).replace(/[\w+/=-]{40,}/g, "…");
      throw new Failure(cause, error instanceof Failure ? { next: error.next } : {});
    }
  }
}

async function reaches(cluster: Cluster, { name, set }: ClusterBox, digest: string): Promise<boolean> {
  const signal = AbortSignal.timeout(ARRIVES_WITHIN_MS);
  const pod = podName(set);
  // Any change to a pod makes its kubelet look at once. The value says nothing of the Secret.
  const prompt = ["annotate", "pod", pod, "--overwrite"];
  const look = ["exec", pod, "-c", ENGINE_CONTAINER, "--", "sha256sum", `${LOGINS.folder}/${SHARED_LOGINS_FILE}`];
  async function hasArrived(): Promise<boolean> {
    await cluster
      .kubectl([...prompt, `walledbox/logins-changed=${new Date().toISOString()}`], { signal })
      .catch(() => {});
    if ((await cluster.kubectl(look, { signal }).catch(() => "")).startsWith(digest)) return true;
    // A pod that has no node yet, or is gone, reads the Secret when it next starts.
    return (await cluster.find(name, signal))?.pod?.node === undefined;
  }
  return (await waitUntil(hasArrived, { everyMs: 1000, signal }).catch(() => false)) === true;
}

/** Waits until every pod has the logins with that digest. Gives the boxes that were not seen to get them. */
export async function waitForLogins(cluster: Cluster, digest: string): Promise<string[]> {
  const boxes = (await cluster.list()).filter(({ pod }) => pod?.node !== undefined);
  const arrived = await pLimit(PODS_AT_ONCE).map(boxes, (box) => reaches(cluster, box, digest));
  return boxes.filter((_box, at) => !arrived[at]).map(({ name }) => name);
}
