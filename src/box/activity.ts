// A box that is down for a reason is not "degraded". This decides which word `status`, `list` and the dashboard show.

export const ACTIVITIES = [
  "starting",
  "applying",
  "stopping",
  "restoring",
  "rebuilding",
  "repairing",
  "destroying",
] as const;
export type Activity = (typeof ACTIVITIES)[number];

/** The warden's names for the work that replaces a box's files or container. Released wardens use the same. */
export const CHANGES = {
  restore: "a restore",
  adopt: "a restore into a new box",
  resume: "the rest of a restore",
  rebuild: "a rebuild",
  resumeRebuild: "the rest of a rebuild",
  repair: "a repair",
  replace: "a new container",
} as const;

const ACTIVITY_OF_CHANGE = new Map<string | undefined, Activity>([
  [CHANGES.restore, "restoring"],
  [CHANGES.adopt, "restoring"],
  [CHANGES.resume, "restoring"],
  [CHANGES.rebuild, "rebuilding"],
  [CHANGES.resumeRebuild, "rebuilding"],
  [CHANGES.repair, "repairing"],
  [CHANGES.replace, "repairing"],
]);

type ContainersState = "running" | "stopped" | "degraded";
export type BoxState = ContainersState | Activity | "partly destroyed";

type Signs = {
  box: { state: ContainersState; isBeingDestroyed?: boolean };
  /** Undefined if the warden did not answer. */
  warden: { wired: boolean; isBringingUp?: boolean; recovery: { doing?: string } } | undefined;
  /** What a command on this machine is doing to the box. */
  command: Activity | undefined;
};

export function decideState({ box, warden, command }: Signs): BoxState {
  if (command === "destroying") return command;
  if (box.isBeingDestroyed) return "partly destroyed";
  const change = ACTIVITY_OF_CHANGE.get(warden?.recovery.doing);
  if (change) return change;
  if (command === "restoring" || command === "rebuilding") return command;
  if (box.state === "running" && warden?.wired) return "running";
  if (box.state === "stopped") return command === "starting" ? command : "stopped";
  return command ?? (warden?.isBringingUp ? "starting" : "degraded");
}
