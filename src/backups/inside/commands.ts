import type { Commands } from "../../lib/commands.ts";

export default {
  snapshots: ["Recover", "list snapshots, or copy files out of one", () => import("./snapshots.ts")],
} satisfies Commands;
