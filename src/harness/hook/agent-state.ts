import type { ReadyHarness } from "../ready.ts";
import { readState, statePath, writeState } from "../state.ts";
import type { HookInput } from "./input.ts";
import type { Streak } from "./repeats.ts";

type AgentState = {
  roundsSinceDraw: number;
  streaks: Streak[];
  /** For a critic, the commit that was checked out when it began. */
  reviewing: string;
};

/** What is remembered of one agent in one session. */
export function agentState({ session, agent }: HookInput, { stateFolder }: ReadyHarness) {
  const path = statePath(stateFolder, "agents", `${session}-${agent}`);
  const stored = readState<AgentState>(path);
  const state: AgentState = {
    roundsSinceDraw: Number(stored?.roundsSinceDraw) || 0,
    streaks: Array.isArray(stored?.streaks) ? stored.streaks.map(Object) : [],
    reviewing: String(stored?.reviewing ?? ""),
  };
  return { ...state, save: (changes: Partial<AgentState>) => writeState(path, { ...state, ...changes }) };
}
