// What follows from the kind of engine. Nothing here runs a container, so it can name why none starts.
import type { Engine } from "../../engine/client.ts";
import type { EngineFacts } from "../../engine/facts.ts";
import { findMemoryShortage } from "../../engine/platform.ts";
import { CAP_WALLS, ENGINE_WITH_CAPS } from "../../policy/limits.ts";
import type { Walls } from "../../policy/schema.ts";
import type { Diagnosis } from "./examinations.ts";

const FEATURES: Record<string, string> = { rootless: "rootless", selinux: "SELinux", apparmor: "AppArmor" };

export function diagnoseEngine(engine: Pick<Engine, "name" | "version" | "endpoint">, facts: EngineFacts): Diagnosis {
  const { vm, security, refusal } = facts.platform;
  const features = [vm, ...security.map((option) => FEATURES[option])].filter(Boolean).join(", ");
  const detail = `${engine.name} ${engine.version} at ${engine.endpoint.host}${features && ` (${features})`}`;
  if (refusal) return { name: "engine", detail, fix: `${refusal.cause} ${refusal.next}` };
  if (facts.missingWalls.length === 0) return { name: "engine", detail };
  const lacksCap = Object.values(CAP_WALLS).some((wall) => facts.missingWalls.includes(wall));
  const remedy = lacksCap ? ENGINE_WITH_CAPS : "Use an engine that has seccomp.";
  return { name: "engine", detail, fix: `It cannot enforce ${facts.missingWalls.join(", ")}. ${remedy}` };
}

export function diagnoseMemory(facts: EngineFacts, limits: Walls["limits"]): Diagnosis[] {
  const shortage = findMemoryShortage(facts, limits);
  return shortage ? [{ name: "memory", detail: shortage.cause, fix: shortage.next }] : [];
}

/** `state` is what `systemctl is-enabled podman-restart.service` printed. */
export function diagnosePodmanAtBoot(state: string, isRootless: boolean): Diagnosis {
  if (state === "enabled") return { name: "after a reboot", detail: "podman-restart.service brings boxes back" };
  return {
    name: "after a reboot",
    detail: "podman-restart.service is not enabled, so boxes stay stopped",
    fix: isRootless
      ? "Run `systemctl --user enable podman-restart.service` and `loginctl enable-linger`."
      : "Run `sudo systemctl enable podman-restart.service`.",
  };
}
