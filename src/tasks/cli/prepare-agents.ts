// Readies the agents that a request to the queue names, and chooses the method that will not lose them.

import { readyAgent } from "../../agents/cli/ready.ts";
import { parseEntry } from "../../agents/entry.ts";
import type { AgentRequest } from "../../agents/settings.ts";
import { requestIn } from "../../agents/settings.ts";
import type { OpenBox } from "../../box/cli/open-box.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { withAgentEdit } from "../edit.ts";
import {
  ADD_AGENT_TASKS,
  ADD_TASKS,
  type AddRequest,
  CHANGE_AGENT_TASKS,
  CHANGE_TASKS,
  type ChangeRequest,
} from "../protocol.ts";
import { readTask } from "./read-tasks.ts";

const isAnyGiven = (...values: unknown[]) => values.some((value) => value !== undefined);

async function readyAll(opened: OpenBox, authors: AgentRequest[], critic: string | null | undefined): Promise<void> {
  const installed = await requireInstalled(opened.engine, opened.box.name);
  for (const request of [...authors, ...(critic ? [parseEntry(critic)] : [])])
    await readyAgent(opened, installed, requestIn(request));
}

export async function prepareAdding(opened: OpenBox, request: AddRequest): Promise<typeof ADD_TASKS> {
  const { agent, agents, provider, critic } = request;
  if (!isAnyGiven(agent, agents, provider, critic)) return ADD_TASKS;
  await readyAll(opened, agents?.map((entry) => ({ provider, ...parseEntry(entry) })) ?? [request], critic);
  return ADD_AGENT_TASKS;
}

export async function prepareChange(opened: OpenBox, request: ChangeRequest): Promise<typeof CHANGE_TASKS> {
  if (request.type !== "edit") return CHANGE_TASKS;
  const { agent, provider, critic } = request.edit;
  if (!isAnyGiven(agent, provider, critic)) return CHANGE_TASKS;
  const task = await readTask(opened.engine, opened.box.name, request.id);
  await readyAll(opened, isAnyGiven(agent, provider) ? [withAgentEdit(task, request.edit)] : [], critic);
  return CHANGE_AGENT_TASKS;
}
