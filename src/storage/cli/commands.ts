import type { Commands } from "../../lib/commands.ts";

export default {
  storage: ["Recover", "show a box's disk use, or free up space", () => import("./storage.ts")],
} satisfies Commands;
