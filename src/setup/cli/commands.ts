import type { Commands } from "../../lib/commands.ts";

export default {
  setup: ["Advanced", "install the project's dependencies again", () => import("./setup.ts")],
} satisfies Commands;
