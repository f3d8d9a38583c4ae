import { once } from "node:events";
import {
  agentEnvironment,
  HEADLESS_ENVIRONMENT,
  LIST_SETTINGS_VARIABLE,
  repairCommand,
  sessionCommand,
} from "../../agents/claude/setup.ts";
import { within } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT, inSubfolder } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import type { Exec } from "../../engine/exec.ts";
import { SESSION_VARIABLE, TASK_VARIABLE } from "../../inbox/paths.ts";
import type { LoginStatus } from "../../login/status.ts";
import { SESSION_MARK } from "../session-processes.ts";

const START_WITHIN_MS = 60_000;
/** In memory, so that it can be made on a full disk. */
const REPAIR_HOME = "/run/walledbox-repair";

// The agent starts only on a line that the warden sends after it has heard from this shell. So if the warden dies,
// any agent that runs was already marked, and the next warden's sweep finds it.
const HANDSHAKE = `
  ulimit -S -w ${SESSION_MARK} 2>/dev/null || ulimit -S -x ${SESSION_MARK} 2>/dev/null
  echo
  read -r _ || exit 1`;
const FRESH_HOME = `rm -rf ${REPAIR_HOME}; mkdir -p ${REPAIR_HOME}; export WALLEDBOX_REPAIR=1 HOME=${REPAIR_HOME} CLAUDE_CODE_TMPDIR=${REPAIR_HOME}; cd`;

export type AgentStart = {
  box: string;
  session: string;
  model: string;
  /** Where it works. The default is the repository. */
  folder?: string;
  /** Where in the repository it starts, unless it has a `folder` or is a repair. */
  subfolder?: string;
  /** The id of the task that `walledbox done` finishes. */
  task?: string;
  /** Leaves out the repository's and the user's settings, and starts in a home of its own. */
  isRepair?: boolean;
  /** A command that Claude Code is run under. */
  wrapper?: string[];
  /** More arguments for Claude Code. */
  args?: string[];
  /** What the gate said just before. */
  gate: LoginStatus | undefined;
};

/** Resolves to a connection on which Claude Code waits for its prompt. */
export async function startAgent(engine: Engine, start: AgentStart): Promise<Exec["connection"]> {
  const script = `${HANDSHAKE}\n${start.isRepair ? FRESH_HOME : 'cd "$1"'} && shift && exec "$@"`;
  const variables = { ...HEADLESS_ENVIRONMENT, [SESSION_VARIABLE]: start.session, [TASK_VARIABLE]: start.task ?? "" };
  const agent = start.isRepair
    ? repairCommand(start.model)
    : inSubfolder(
        start.folder ? undefined : start.subfolder,
        sessionCommand(start.model, variables, start.gate?.isNative ?? false),
      );
  const starting = engine.box(start.box).startExec({
    command: [
      "/bin/sh",
      "-c",
      script,
      "session",
      start.folder ?? PATHS.workspace,
      ...(start.wrapper ?? []),
      ...agent,
      ...(start.args ?? []),
    ],
    env: {
      ...BOX_ENVIRONMENT,
      ...agentEnvironment(start.gate?.model?.kind),
      ...variables,
      [LIST_SETTINGS_VARIABLE]: start.isRepair ? "" : "1",
    },
  });
  const { connection } = await within(START_WITHIN_MS, starting);
  // Whoever reads it meets the error.
  connection.on("error", () => {});
  try {
    await within(START_WITHIN_MS, once(connection, "readable"));
  } catch (error) {
    connection.destroy();
    throw error;
  }
  connection.write("\n");
  return connection;
}
