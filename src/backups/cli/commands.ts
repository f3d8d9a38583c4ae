import type { Commands } from "../../lib/commands.ts";

export default {
  pull: ["Review", "fetch the agent's work into your checkout", () => import("./pull.ts")],
  snapshots: ["Recover", "list, export or verify snapshots", () => import("./snapshots.ts")],
  restore: ["Recover", "restore a snapshot, or one file or folder from it", () => import("./restore.ts")],
  snapshot: ["Recover", "take a snapshot now", () => import("./snapshot.ts")],
  rebuild: [
    "Recover",
    "reinstall a box's system with security updates, and keep its data",
    () => import("./rebuild.ts"),
  ],
  mirror: ["Recover", "show or update the backup of the box's git history", () => import("./mirror.ts")],
} satisfies Commands;
