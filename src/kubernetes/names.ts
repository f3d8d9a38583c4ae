import { slugify } from "../box/names.ts";
import { shortHash } from "../lib/short-hash.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";
/** On every object of every box. */
export const MANAGED_LABELS = { [MANAGED_BY]: "walledbox" };
export const MANAGED_SELECTOR = `${MANAGED_BY}=walledbox`;
/** Its value is the name of the box's StatefulSet. */
export const INSTANCE_LABEL = "app.kubernetes.io/instance";
export const ARCHITECTURE_LABEL = "kubernetes.io/arch";

/** On the StatefulSet. A label could not hold these values. */
export const ANNOTATIONS = {
  format: "walledbox/format",
  box: "walledbox/box",
  source: "walledbox/source",
  /** The cluster's settings as JSON, for a machine that has none of its own. */
  settings: "walledbox/settings",
  /** Why it is scaled to zero. */
  halt: "walledbox/halt",
} as const;

/** The namespace's Secret, and where each pod mounts it. */
export const LOGINS = { secret: "walledbox-logins", folder: "/walledbox-logins" } as const;

/** The version of the way in which a box is laid out in Kubernetes objects. */
export const POD_FORMAT = 1;

export const ENGINE_CONTAINER = "engine";
/** Where image/engine/entry.sh has the relay listen. */
export const RELAY_SOCKET = "/run/walledbox-relay.sock";
export const DATA_VOLUME = "data";

/** The name of a box's StatefulSet. It has at most 52 characters, since Kubernetes adds a hash to it in a label. */
export function setName(box: string): string {
  const slug = slugify(box);
  if (/^[a-z0-9]+(-[a-z0-9]+)*$/.test(slug)) return `walledbox-${slug}`;
  // No name that is used as it is has two hyphens together, so none can collide with these.
  return `walledbox-${slug.replace(/_.*/, "").slice(0, 24)}--${shortHash(box)}`;
}

export const podName = (set: string) => `${set}-0`;
export const claimName = (set: string) => `${DATA_VOLUME}-${podName(set)}`;

export const objectLabels = (set: string) => ({ ...MANAGED_LABELS, [INSTANCE_LABEL]: set });
