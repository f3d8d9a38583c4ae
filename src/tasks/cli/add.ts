import type { Command } from "commander";
import { parseWith } from "../../agents/cli/options.ts";
import { entrySchema } from "../../agents/entry.ts";
import { openRunningBox } from "../../box/cli/open-box.ts";
import { MAX_CONTROL_LINE_BYTES } from "../../box/warden-protocol.ts";
import { wholeNumber } from "../../cli/arguments.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { isClusterHost } from "../../kubernetes/address.ts";
import { usageFailure } from "../../lib/failure.ts";
import { plainLine, quotedLine, shortened } from "../../lib/plain-text.ts";
import { requireRepository } from "../../sessions/cli/require-repository.ts";
import { readOwnerFile, taskText } from "../../sessions/cli/task-text.ts";
import { localTime } from "../deadline.ts";
import { CHECK_SOURCES, describeAgent, describeLimits } from "../describe.ts";
import type { Added, AddRequest } from "../protocol.ts";
import { askQueue } from "./ask-queue.ts";
import { addLimitFlags, addSettingFlags, type RepeatFlags, repeatFrom } from "./flags.ts";
import { describeHold } from "./hold.ts";
import { prepareAdding } from "./prepare-agents.ts";
import { readTaskList } from "./read-tasks.ts";

type Options = BoxOptions &
  RepeatFlags &
  Pick<AddRequest, "title" | "branch" | "base" | "after" | "agent" | "agents" | "provider" | "model"> & {
    file?: string;
    issue?: number;
    each?: string;
    check?: string | false;
    critic?: string | false;
    budget?: number;
    until?: string;
    maxSessions?: number;
  };

/** The rest of the request's room is for JSON's escapes. */
const MAX_CHECKLIST_BYTES = MAX_CONTROL_LINE_BYTES / 2;
const SHOWN = 20;

async function checklistItems(path: string): Promise<string[]> {
  const name = path === "-" ? "Standard input" : path;
  const markdown = await readOwnerFile(path, MAX_CHECKLIST_BYTES);
  if (markdown === undefined)
    throw usageFailure(`${name} is longer than ${MAX_CHECKLIST_BYTES / 1024} KiB.`, "Split it into several files.");
  const { items, nearMisses } = (await import("../checklist.ts")).readChecklist(markdown);
  const next = 'Write each task as a line of the form "- [ ] Fix the login page", with any details indented below it.';
  if (nearMisses[0] !== undefined)
    throw usageFailure(
      `${name} has a line that is not quite a checklist item: ${quotedLine(nearMisses[0], 100)}. No task was added.`,
      next,
    );
  if (items.length === 0) throw usageFailure(`${name} has no unchecked checklist item.`, next);
  return items;
}

async function sourceFrom(typed: string | undefined, { file, issue, each }: Options): Promise<AddRequest["from"]> {
  if ([typed, file, issue, each].filter((given) => given !== undefined).length !== 1)
    throw usageFailure("Give the task in exactly one way: in quotes, or with --file, --issue or --each.");
  if (issue !== undefined) return { issue };
  return { texts: each === undefined ? [await taskText(typed, file)] : await checklistItems(each) };
}

export function whatWasAdded(tasks: Added["tasks"]): string {
  const [first] = tasks;
  const verb = first?.nextAt ? "Scheduled" : "Queued";
  return tasks.length === 1
    ? `${verb} ${first?.id}: ${first?.title}`
    : `${verb} ${tasks.length} tasks, ${first?.id} to ${tasks.at(-1)?.id}`;
}

function describeAdded({ tasks, plannedCheck, plannedCritic }: Added, options: Options): void {
  const [first] = tasks;
  if (!first) return;
  if (tasks.length === 1) say(plainLine(whatWasAdded(tasks)));
  else {
    say(`${whatWasAdded(tasks)}:`);
    sayTable(
      tasks.slice(0, SHOWN).map((row) => ["", row.id, ...(row.comparison ? [describeAgent(row)] : []), row.title]),
    );
    if (tasks.length > SHOWN) say(`  and ${tasks.length - SHOWN} more`);
  }
  const unchecked =
    options.check === undefined ? " Set one with --check, or with `check` under [tasks] in box.toml." : "";
  const lines = {
    Branch: tasks.length === 1 && first.branch,
    Agent: !first.comparison && (first.agent ?? first.provider) && describeAgent(first),
    After: first.after,
    "First copy": first.nextAt && localTime(first.nextAt),
    Limits: describeLimits(first.limits),
    Check: plannedCheck
      ? `${shortened(plannedCheck.command, 500)} (${CHECK_SOURCES[plannedCheck.commandFrom]})`
      : plannedCheck === null && `none, so the work will not be checked.${unchecked}`,
    Critic: plannedCritic && `${plannedCritic}${options.critic ? "" : " (from box.toml)"}`,
  };
  for (const [name, value] of Object.entries(lines)) if (value) say(plainLine(`${name}: ${value}`));
}

function addedJson({ task, tasks, plannedCheck, plannedCritic, warnings }: Added, isBatch: boolean) {
  return { ...(isBatch ? { ids: tasks.map(({ id }) => id), tasks } : task), plannedCheck, plannedCritic, warnings };
}

export async function add(typed: string | undefined, options: Options): Promise<void> {
  const { title, branch, base, after, agent, agents, provider, model, check, critic, budget, until, maxSessions } =
    options;
  const request: AddRequest = {
    ...{ title, branch, base, after, agent, agents, provider, model },
    critic: critic === false ? "" : critic,
    check: check === false ? "" : check?.trim(),
    limits: { budgetUsd: budget, until, maxSessions },
    repeat: repeatFrom(options),
    from: await sourceFrom(typed, options),
  };
  const opened = await openRunningBox(options, ["warden"]);
  const { engine, box } = opened;
  await requireRepository(opened);
  await askQueue(opened, await prepareAdding(opened, request), request, (added) =>
    options.json ? sayJson(addedJson(added, (options.each ?? agents) !== undefined)) : describeAdded(added, options),
  );
  // A `sleep` on another machine may have found no work a moment ago.
  if (isClusterHost(engine.endpoint.host) && (await (await import("../../fleet/cli/wake.ts")).keepAwake(opened)))
    return;
  const hold = options.json ? undefined : describeHold(box, await readTaskList(engine, box.name));
  if (hold) note(hold);
}

export function defineAdd(task: Command): void {
  const command = task
    .command("add")
    .description("add a task to the queue")
    .argument("[text]", "what the agent is to do")
    .option("--file <path>", "read the task from a file, or from standard input with -")
    .option("--issue <number>", "make the task from this issue on GitHub", (text) =>
      wholeNumber(1, 999_999_999)(text.replace(/^#/, "")),
    )
    .option("--each <path>", "make one task from each unchecked item of a Markdown checklist")
    .option(
      "--agents <list>",
      "try the task once with each AGENT or AGENT:MODEL, separated by commas",
      (text, earlier: string[] = []) => [
        ...earlier,
        ...text.split(",").map((each) => parseWith(entrySchema)(each.trim())),
      ],
    );
  addLimitFlags(addSettingFlags(command)).action(add);
}
