/** Where a box keeps its services. */
export const SERVICE_PATHS = {
  /** One NAME.json for each. On a volume, so they outlast a rebuild and are in snapshots. */
  definitions: "/var/lib/walledbox/services",
  /** runit's folders, made afresh from the definitions each time the box starts. */
  running: "/run/service",
  logs: "/var/log/services",
} as const;

/** In a service's runit folder: the process id of its supervisor. */
export const SUPERVISOR_PID_FILE = "runsv.pid";

/** How long `stop` waits for all of a box's services together. */
export const STOP_ALL_WITHIN_SECONDS = 120;
