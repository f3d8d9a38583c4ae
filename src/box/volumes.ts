import { type Mount, readOnly, writable } from "./container-spec.ts";
import { partName } from "./names.ts";
import { PATHS } from "./paths.ts";

/** Each of a box's own volumes, with where it is mounted. */
const VOLUMES = {
  workspace: PATHS.workspace,
  root: "/root",
  home: "/home",
  srv: "/srv",
  var: "/var",
  tmp: "/tmp",
  setup: PATHS.setup,
  managed: PATHS.managed,
  log: PATHS.log,
  "box-gate": PATHS.boxSockets,
  "door-gate": PATHS.doorSockets,
  "warden-gate": PATHS.wardenSockets,
  ledger: PATHS.ledger,
  journal: PATHS.journal,
  mirror: PATHS.mirror,
  snapshots: PATHS.snapshots,
} as const;

type Volume = keyof typeof VOLUMES;

/** The volumes that hold a box's lasting files. Each is mounted at the top of the box, under its own name. */
export const DATA_VOLUMES = ["workspace", "root", "home", "srv", "var"] as const;
export const WRITABLE_VOLUMES: readonly string[] = [...DATA_VOLUMES, "tmp"];
export const VOLUME_ROLES = Object.keys(VOLUMES);

export function makeMounts(box: string, volumes: { readOnly?: Volume[]; writable?: Volume[] }): Mount[] {
  return [
    ...(volumes.readOnly ?? []).map((volume) => readOnly(partName(box, volume), VOLUMES[volume])),
    ...(volumes.writable ?? []).map((volume) => writable(partName(box, volume), VOLUMES[volume])),
  ];
}
