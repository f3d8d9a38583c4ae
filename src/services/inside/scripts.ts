// The files of a service's runit folder. Each is runit.sh, after the variables that it needs.
import { ENTER_ENVIRONMENT } from "../../box/environment.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { SERVICE_PATHS, SUPERVISOR_PID_FILE } from "../paths.ts";
import type { Service } from "./definition.ts";
import script from "./runit.sh?raw";

/** Holds the id of the service's process group, for as long as any of it may be alive. */
export const GROUP_FILE = "group";

export function buildScripts(service: Service): Record<string, string> {
  const { name, command, user, cwd, env, stopSignal, stopSeconds } = service;
  const logs = `${SERVICE_PATHS.logs}/${name}`;
  const settings = { user, cwd, logs, stopSignal, stopSeconds, groupFile: GROUP_FILE, pidFile: SUPERVISOR_PID_FILE };
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
  // The shell lets a command's name hold "=", which env would take for a variable.
  const words = [...variables, "/bin/sh", "-c", 'exec "$@"', "walledbox", ...command].map(shellWord);
  return Object.fromEntries(
    ["end-leftovers", "run", "finish", "control/t", "log/run"].map((file) => {
      const lines = Object.entries({ file, ...settings }).map(([key, value]) => `${key}=${shellWord(String(value))}`);
      const forRun = file === "run" ? [`set -- ${words.join(" ")}`, `enter() { ${ENTER_ENVIRONMENT}; }`] : [];
      return [file, ["#!/bin/sh", ...lines, ...forRun, script].join("\n")];
    }),
  );
}
