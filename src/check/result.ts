/** The eight walls, by the names that `check --json` gives them. */
export const WALLS = {
  "no-host-files": "No host files",
  "web-only": "Web only",
  "not-privileged": "Root, not privileged",
  bounded: "Bounded",
  recoverable: "Recoverable",
  stoppable: "Stoppable",
  "no-lockout": "Can't lock itself out",
  "no-credentials": "No credentials inside",
} as const;

export type Wall = keyof typeof WALLS;

export type CheckResult = {
  wall: Wall;
  name: string;
  /** Whether the real wall stopped it. Null if the check does not apply, or could not be made. */
  held: boolean | null;
  /** Whether it got through a twin broken on purpose. Null if none was tried. */
  caughtBroken: boolean | null;
  verdict: "proven" | "held" | "crossed" | "unproven" | "not-applicable";
  /** What was seen, or why nothing was. It can hold text from a container. */
  detail: string;
};

export type Subject = Pick<CheckResult, "wall" | "name">;

export function notApplicable({ wall, name }: Subject, reason: string): CheckResult {
  return { wall, name, held: null, caughtBroken: null, verdict: "not-applicable", detail: reason };
}

export function failedChecks(checks: CheckResult[]): CheckResult[] {
  return checks.filter(({ verdict }) => verdict === "crossed" || verdict === "unproven");
}
