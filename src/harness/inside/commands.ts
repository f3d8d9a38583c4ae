import type { Commands } from "../../lib/commands.ts";

export default {
  memory: ["Advanced", "read or add to your notes from earlier sessions", () => import("./memory.ts")],
  frame: ["Advanced", "add or run code-quality checks in a project", () => import("../frame/command.ts")],
} satisfies Commands;
