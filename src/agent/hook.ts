// Claude Code runs this on each event that the managed settings name. It is bundled apart, with no library.
import { text } from "node:stream/consumers";
import { jsonOf } from "../messages/lines.ts";
import { waitingMessages } from "./waiting-messages.ts";

type HookInput = { hook_event_name?: unknown; agent_id?: unknown };

/** What to add to the agent's context. */
async function contextFor(input: HookInput): Promise<string[]> {
  // A subagent would take a message that is meant for the agent.
  return input.hook_event_name === "PostToolBatch" && !input.agent_id ? waitingMessages() : [];
}

const input: HookInput = Object(jsonOf(await text(process.stdin)));
const additionalContext = (await contextFor(input)).join("\n\n");
if (additionalContext) {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: input.hook_event_name, additionalContext } }));
}
