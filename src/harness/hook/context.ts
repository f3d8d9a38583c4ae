import { existsSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import type { Invariant } from "../invariants.ts";
import { isIndexNew, writeIndex } from "../memory/index-file.ts";
import { FRAME_RULES, IN_BOX } from "../places.ts";
import { PLUGIN_NAME, type ReadyHarness } from "../ready.ts";
import { drawInvariant, WEIGHTS } from "../sampler.ts";
import { forgetOldState, type HarnessEvent, recordEvent } from "../state.ts";
import { describeInvariant, selfCheckPrompt } from "../wording.ts";
import { agentState } from "./agent-state.ts";
import { findRole, type HookInput } from "./input.ts";
import { streaksAfter } from "./repeats.ts";
import { beginReview, CRITIC, endReview } from "./review.ts";
import { findCheckout } from "./worktree-guard.ts";

/** Past 10,000 characters, Claude Code puts a hook's context in a file. */
const MAX_SUBSET_LENGTH = 9000;

function draw(input: HookInput, harness: ReadyHarness, on: Extract<HarnessEvent, { type: "drawn" }>["on"]): string[] {
  const subset = findRole(input, harness)?.invariants;
  const invariant = drawInvariant(subset?.length ? subset : harness.invariants);
  if (!invariant) return [];
  recordEvent(harness.stateFolder, { type: "drawn", id: invariant.id ?? invariant.rule.slice(0, 60), on });
  return [selfCheckPrompt(invariant)];
}

/** A worktree has only what is committed, and an agent does not look for these in the main checkout. */
function missingInstructions({ worktree, caller }: HookInput): string[] {
  return caller.instructionFiles
    .filter((name) => existsSync(`${PATHS.workspace}/${name}`) && !existsSync(`${worktree}/${name}`))
    .map((name) => `Read the project's instructions in ${PATHS.workspace}/${name}, which your worktree lacks.`);
}

/** Not every agent looks in the folder that may hold the frame's rules. */
function unreadRules({ cwd, caller }: HookInput): string {
  const path = `${findCheckout(cwd) ?? cwd}/${FRAME_RULES}`;
  if (caller.instructionFiles.includes(FRAME_RULES) || !existsSync(path)) return "";
  return `Read the project's rules in ${path}.`;
}

/** The warden delivers a task's branch, so `walledbox done` is the last moment for a review. */
const inTask = (input: HookInput, review: boolean) => [
  ...missingInstructions(input),
  review ? `Before \`walledbox done\`, commit, then have ${CRITIC} review that commit.` : "",
  "Other tasks share your memory, so keep it for what holds beyond this one, and use `walledbox note` for the rest.",
  "Where a rule says to ask the developer, `walledbox ask` does that. Add `--blocking` only if no useful work is left without the answer.",
];

function orientation(input: HookInput, { roles, review, consent }: ReadyHarness): string {
  const beforePush = review
    ? `Before a push or a new pull request, commit, then have ${CRITIC} approve that commit.`
    : "";
  const names = Object.keys(roles).map((name) => `${PLUGIN_NAME}:${name}`);
  const sentences = [
    `You work under the walledbox harness. Hand work to its roles where they fit, by starting a subagent of that type: ${names.join(", ")}.`,
    consent === "standing" ? "Consent is standing: the task is your consent for all that it needs." : "",
    unreadRules(input),
    ...(findCheckout(input.cwd) === input.worktree ? inTask(input, review) : [beforePush]),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** As many as fit, the gravest first. */
function subsetText(invariants: Invariant[]): string[] {
  let length = 0;
  const lines = invariants
    .toSorted((a, b) => WEIGHTS[b.risk] - WEIGHTS[a.risk])
    .map((invariant) => `- ${describeInvariant(invariant)}`)
    .filter((line) => {
      length += line.length + 1;
      return length <= MAX_SUBSET_LENGTH;
    });
  return lines.length === 0 ? [] : [["Your role's invariants. Check your report against each:", ...lines].join("\n")];
}

function atStart(input: HookInput, harness: ReadyHarness): string[] {
  forgetOldState(harness.stateFolder);
  const index = writeIndex(harness);
  // In a box Claude Code loads the index itself, but may have done so before this hook wrote it.
  // So may the hook of a task that started beside this one.
  const isLoaded =
    input.caller.loadsMemory &&
    harness.memoryFolder === IN_BOX.memoryFolder &&
    !index.hasChanged &&
    !(input.worktree && isIndexNew(harness));
  return [
    orientation(input, harness),
    ...(isLoaded ? [] : [index.text]),
    ...(input.source === "compact" ? draw(input, harness, "compaction") : []),
  ];
}

function afterTools(input: HookInput, harness: ReadyHarness): string[] {
  const state = agentState(input, harness);
  const isDue = harness.drawEvery > 0 && state.roundsSinceDraw + 1 >= harness.drawEvery;
  state.save({
    roundsSinceDraw: isDue ? 0 : state.roundsSinceDraw + 1,
    streaks: streaksAfter(state.streaks, input.batch),
  });
  return isDue ? draw(input, harness, "tools") : [];
}

/** Does what an event other than PreToolUse calls for, and gives what to add to the agent's context. */
export function contextFor(input: HookInput, harness: ReadyHarness): string[] {
  if (input.endsRound) return afterTools(input, harness);
  switch (input.event) {
    case "SessionStart":
      return atStart(input, harness);
    case "UserPromptSubmit":
      agentState(input, harness).save({ roundsSinceDraw: 0, streaks: [] });
      return draw(input, harness, "prompt");
    case "SubagentStart": {
      const critical = harness.invariants.filter(({ risk }) => risk === "critical");
      const subset = subsetText(findRole(input, harness)?.invariants ?? critical);
      // A subagent does not see the session's prompt.
      if (findCheckout(input.cwd) === input.worktree)
        subset.push(`The task's checkout is ${input.worktree}. ${PATHS.workspace} holds other work.`);
      return input.agentType === CRITIC ? [...subset, beginReview(input, harness)] : subset;
    }
    case "SubagentStop":
      if (input.agentType === CRITIC) endReview(input, harness);
      return [];
    default:
      return [];
  }
}
