import type { Agent } from "./agent.ts";
import { claudeCode } from "./claude/claude-code.ts";

/** The agent that boxes run. The rest of the program reaches it only through here. */
export const agent: Agent = claudeCode;
