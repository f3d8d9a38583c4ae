import { PATHS } from "../../box/paths.ts";
import type { Agent } from "../agent.ts";
import { interactiveCommand, sessionCommand } from "./commands.ts";
import { downloadAgent } from "./download.ts";
import { readSession } from "./events.ts";
import { AGENT_VERSION } from "./release.ts";
import { setupFiles } from "./setup.ts";
import { signIn } from "./sign-in.ts";

const PROJECT_FILES = [".claude/", ".mcp.json", "CLAUDE.md"];

export const claudeCode: Agent = {
  name: "Claude Code",
  version: AGENT_VERSION,
  executable: "claude",
  download: downloadAgent,
  setupFiles,
  startupFiles: [...PROJECT_FILES.map((name) => `${PATHS.workspace}/${name}`), "/root/.claude/", "/root/.claude.json"],
  notesFolder: "/root/.claude/rules",
  environment: (login) => ({ WALLEDBOX_MODEL_LOGIN: login ?? "api-key" }),
  interactiveCommand,
  signIn,
  sessionCommand,
  readSession,
};
