// The Kubernetes objects of one box.

import type { Size } from "../policy/limits.ts";
import { KILL_SWITCH } from "./kill-switch.ts";
import {
  ANNOTATIONS,
  ARCHITECTURE_LABEL,
  claimName,
  DATA_VOLUME,
  ENGINE_CONTAINER,
  LOGINS,
  objectLabels,
  POD_FORMAT,
  RELAY_SOCKET,
  setName,
} from "./names.ts";
import { podResources, storageQuantity } from "./pod-size.ts";
import type { ClusterSettings } from "./settings.ts";

export type PodPlan = {
  box: string;
  source: string;
  settings: ClusterSettings;
  /** The engine's image, and what it is built for. */
  image: string;
  architecture: string;
  /** The contents of `registry_ca_file`. */
  registryCa: string;
  share: Size;
};

function engineContainer({ settings, image, registryCa, share }: PodPlan) {
  const values = {
    WALLEDBOX_REGISTRY: settings.registry.split("/")[0],
    WALLEDBOX_REGISTRY_CA: registryCa,
    WALLEDBOX_INSECURE_REGISTRY: settings.insecure_registry ? "1" : "",
  };
  const ping = `test -S ${RELAY_SOCKET} && curl -sf --unix-socket /run/docker.sock http://engine/_ping`;
  const probe = { exec: { command: ["sh", "-c", ping] }, timeoutSeconds: 20 };
  return {
    name: ENGINE_CONTAINER,
    image,
    imagePullPolicy: "IfNotPresent",
    securityContext: { privileged: true },
    env: [
      ...Object.entries(values).flatMap(([name, value]) => (value ? { name, value } : [])),
      { name: "WALLEDBOX_KILLED", valueFrom: { configMapKeyRef: { ...KILL_SWITCH, optional: true } } },
    ],
    resources: podResources(share, settings),
    // There is no liveness probe, since a busy box must not get its engine restarted.
    startupProbe: { ...probe, periodSeconds: 1, failureThreshold: 600 },
    readinessProbe: { ...probe, periodSeconds: 20 },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      { name: DATA_VOLUME, mountPath: "/var/lib/docker" },
      { name: "logins", mountPath: LOGINS.folder, readOnly: true },
    ],
  };
}

export function podSpec(plan: PodPlan) {
  const { settings } = plan;
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // The node's resolver, which knows no name in the cluster.
    dnsPolicy: "Default",
    terminationGracePeriodSeconds: 60,
    nodeSelector: { "kubernetes.io/os": "linux", ...settings.node_selector, [ARCHITECTURE_LABEL]: plan.architecture },
    tolerations: settings.tolerations,
    runtimeClassName: settings.runtime_class_name,
    hostUsers: settings.host_users,
    imagePullSecrets: settings.image_pull_secret === undefined ? undefined : [{ name: settings.image_pull_secret }],
    containers: [engineContainer(plan)],
    volumes: [
      { name: DATA_VOLUME, persistentVolumeClaim: { claimName: claimName(setName(plan.box)) } },
      { name: "logins", secret: { secretName: LOGINS.secret, optional: true, defaultMode: 0o444 } },
    ],
  };
}

/** It has no `replicas`, so that applying it never undoes a stop or a kill. */
export function statefulSet(plan: PodPlan) {
  const name = setName(plan.box);
  const labels = objectLabels(name);
  const annotations = {
    [ANNOTATIONS.format]: String(POD_FORMAT),
    [ANNOTATIONS.box]: plan.box,
    [ANNOTATIONS.source]: plan.source,
    // The file's path means nothing on another machine.
    [ANNOTATIONS.settings]: JSON.stringify({ ...plan.settings, registry_ca_file: undefined }),
  };
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name, labels, annotations },
    spec: {
      serviceName: name,
      // Otherwise a pod that never became ready would not be replaced by a corrected one.
      podManagementPolicy: "Parallel",
      revisionHistoryLimit: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: podSpec(plan) },
    },
  };
}

/** It is no template of the StatefulSet, which could then not be applied again with other storage settings. */
export function volumeClaim({ box, settings }: Pick<PodPlan, "box" | "settings">) {
  const set = setName(box);
  const storage = storageQuantity(settings.storage_size);
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: claimName(set), labels: objectLabels(set) },
    spec: {
      accessModes: ["ReadWriteOnce"],
      storageClassName: settings.storage_class,
      resources: { requests: { storage } },
    },
  };
}
