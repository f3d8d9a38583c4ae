import { createHash } from "node:crypto";
import { LABELS } from "../box/names.ts";
import type { SpecJson } from "./spec-json.ts";

const CATEGORIES = 1024;

/** Two different categories, as the engine would pick at random, but the same each time for this box. */
function levelFor(box: string): string {
  const digest = createHash("sha256").update(box).digest();
  const first = digest.readUInt16BE(0) % CATEGORIES;
  const second = (first + 1 + (digest.readUInt16BE(2) % (CATEGORIES - 1))) % CATEGORIES;
  return `s0:c${Math.min(first, second)},c${Math.max(first, second)}`;
}

/**
 * SELinux lets containers talk over a socket only if they have the same level, so all of a box's share one. It keeps
 * a container from the host's paths whatever its level, so one that is given such a path runs unlabelled.
 * An engine without SELinux ignores both options.
 */
export function withSelinuxLabel(spec: SpecJson): SpecJson {
  const { SecurityOpt, Mounts } = spec.HostConfig;
  const box = spec.Labels[LABELS.box];
  if (box === undefined || SecurityOpt.includes("label=disable")) return spec;
  const label = Mounts.some(({ Type }) => Type === "bind") ? "label=disable" : `label=level:${levelFor(box)}`;
  return { ...spec, HostConfig: { ...spec.HostConfig, SecurityOpt: [...SecurityOpt, label] } };
}
