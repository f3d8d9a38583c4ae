import type { Commands } from "../../lib/commands.ts";

export default {
  plugins: ["Advanced", "manage plugins and MCP servers", () => import("../claude/cli/plugins.ts")],
} satisfies Commands;
