import type { Commands } from "../../lib/commands.ts";

export default {
  harness: ["Advanced", "show or change the rules that guide the agent", () => import("./harness.ts")],
  memory: ["Advanced", "read or edit what the agent remembers", () => import("./memory.ts")],
  frame: ["Advanced", "add or run code-quality checks in a project", () => import("../frame/command.ts")],
} satisfies Commands;
