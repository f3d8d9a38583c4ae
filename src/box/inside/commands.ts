import type { Commands } from "../../lib/commands.ts";

export default {
  status: ["Inspect", "show this box's walls and whether its network works", () => import("./status.ts")],
} satisfies Commands;
