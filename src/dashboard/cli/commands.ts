import type { Commands } from "../../lib/commands.ts";

export default {
  dashboard: ["Inspect", "open a web page that shows all boxes", () => import("./dashboard.ts")],
} satisfies Commands;
