import { once } from "node:events";
import type { AnswerFormat } from "../../agents/agent.ts";
import { type AgentChoice, routeTo } from "../../agents/choose.ts";
import { AGENTS } from "../../agents/index.ts";
import { within } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT, inProjectEnvironment, inSubfolder } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import type { Exec } from "../../engine/exec.ts";
import { SESSION_VARIABLE, TASK_VARIABLE } from "../../inbox/paths.ts";
import type { LoginStatus } from "../../login/status.ts";
import { SESSION_MARK } from "../session-processes.ts";
import { sessionTempFolder } from "../temp-folder.ts";
import startSession from "./start-session.sh?raw";

const START_WITHIN_MS = 60_000;
/** In memory, so that it can be made on a full disk. */
const REPAIR_HOME = "/run/walledbox-repair";

export type AgentStart = {
  box: string;
  session: string;
  choice: AgentChoice;
  /** Where it works. The default is the repository. */
  folder?: string;
  /** Where in that folder it starts, unless it is a repair. */
  subfolder?: string;
  /** The id of the task that `walledbox done` finishes. */
  task?: string;
  /** Leaves out the repository's and the user's settings, and starts in a home of its own. */
  isRepair?: boolean;
  /** A command that the agent is run under. */
  wrapper?: string[];
  answerFormat?: AnswerFormat;
  /** What the gate said just before. */
  gate: LoginStatus | undefined;
};

/** Resolves once the agent waits for its prompt. */
export async function startAgent(engine: Engine, start: AgentStart): Promise<Exec> {
  const { gate, wrapper = [] } = start;
  const repairHome = start.isRepair ? REPAIR_HOME : undefined;
  const variables = {
    [SESSION_VARIABLE]: start.session,
    [TASK_VARIABLE]: start.task ?? "",
    ...(repairHome ? { WALLEDBOX_REPAIR: "1", HOME: repairHome } : { WALLEDBOX_REPAIR: "" }),
  };
  const agent = AGENTS[start.choice.agent];
  const route = routeTo(start.choice, gate);
  const { command, env } = agent.sessionCommand({
    ...start,
    route,
    isNative: gate?.isNative ?? false,
    variables,
    repairHome,
    tempFolder: sessionTempFolder(start.session),
  });
  const folder = repairHome ?? start.folder;
  const shell = ["/bin/sh", "-c", startSession, "session", String(SESSION_MARK), folder ?? PATHS.workspace];
  const wrapped = [...wrapper, ...inSubfolder(repairHome ? undefined : start.subfolder, command)];
  const starting = engine.box(start.box).startExec({
    // What a repair has to fix may be that very environment.
    command: [...shell, ...(repairHome ? wrapped : inProjectEnvironment(wrapped))],
    env: { ...BOX_ENVIRONMENT, ...agent.environment(route), ...env },
  });
  const exec = await within(START_WITHIN_MS, starting);
  const { connection } = exec;
  // Whoever reads it meets the error.
  connection.on("error", () => {});
  try {
    await within(START_WITHIN_MS, once(connection, "readable"));
  } catch (error) {
    connection.destroy();
    throw error;
  }
  connection.write("\n");
  return exec;
}
