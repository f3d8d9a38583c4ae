import type { Commands } from "../../lib/commands.ts";

export default {
  service: ["Advanced", "keep a program running across restarts", () => import("./service.ts")],
} satisfies Commands;
