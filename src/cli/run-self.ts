import { spawn } from "node:child_process";
import { once } from "node:events";
import { mainScript } from "../lib/package-files.ts";

/** Runs another of walledbox's commands on this terminal. Resolves to whether it succeeded. */
export async function runSelf(args: string[], program = [process.execPath, mainScript()]): Promise<boolean> {
  // Ctrl-C is the command's to handle.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  const [command = "", ...first] = program;
  const [code] = await once(spawn(command, [...first, ...args], { stdio: "inherit" }), "close").finally(() =>
    process.off("SIGINT", ignore),
  );
  return code === 0;
}
