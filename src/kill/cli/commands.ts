import type { Commands } from "../../lib/commands.ts";

export default {
  kill: ["Safety", "emergency stop: halt every box until `release`", () => import("./kill.ts")],
  release: ["Safety", "allow boxes to start again after `kill`", () => import("./release.ts")],
} satisfies Commands;
