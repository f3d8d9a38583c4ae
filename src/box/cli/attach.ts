import { once } from "node:events";
import type { Engine } from "../../engine/client.ts";
import { readFrames } from "../../engine/streams.ts";
import { errorCode } from "../../lib/failure.ts";
import { BOX_ENVIRONMENT, ENTER_ENVIRONMENT } from "../environment.ts";
import { PATHS } from "../paths.ts";
import { createTerminalFilter } from "./terminal-filter.ts";

// Undoes the modes that a program which died may have left on: colours, a hidden cursor, mouse and focus reports,
// bracketed paste and extended keys.
const SANE_MODES = "\x1b[0m\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004l\x1b[>4m";

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** A terminal gets the box's output filtered. A pipe or a file gets its bytes as they are. */
function writerFor(stream: NodeJS.WriteStream): (data: Buffer) => Promise<void> {
  const filter = stream.isTTY ? createTerminalFilter() : (data: Buffer) => data;
  return async (data) => {
    if (!stream.write(filter(data))) await once(stream, "drain");
  };
}

/** Runs a command in the box, joined to this process's input and output. Gives its exit code. */
export async function attach(
  engine: Engine,
  box: string,
  command: string[],
  env: Record<string, string> = {},
): Promise<number> {
  const { stdin, stdout, stderr } = process;
  const terminal = hasTerminal();
  // A new terminal has no size until it is told, and the command may look before that.
  const sizing = terminal ? `stty cols ${stdout.columns} rows ${stdout.rows}; ` : "";
  const exec = await engine.box(box).startExec({
    // Through a shell, so that a missing command or folder is told in the usual way.
    command: [
      "/bin/sh",
      "-c",
      `${sizing}cd ${PATHS.workspace}; ${ENTER_ENVIRONMENT}; exec "$@"`,
      "walledbox",
      ...command,
    ],
    // The box does not know every terminal's name, and all in use understand this one.
    env: {
      ...BOX_ENVIRONMENT,
      ...(terminal && { TERM: "xterm-256color", COLORTERM: process.env.COLORTERM ?? "" }),
      ...env,
    },
    terminal,
  });
  const resize = () => void exec.resize(stdout.columns, stdout.rows).catch(() => {});
  if (terminal) {
    stdin.setRawMode(true);
    stdout.on("resize", resize);
  }
  stdin.pipe(exec.connection);
  const write = { stdout: writerFor(stdout), stderr: writerFor(stderr) };
  try {
    if (terminal) for await (const data of exec.connection) await write.stdout(data);
    else for await (const { stream, data } of readFrames(exec.connection)) await write[stream](data);
  } catch (error) {
    // A command that ends with input unread resets the connection.
    if (!["EPIPE", "ECONNRESET"].includes(errorCode(error) ?? "")) throw error;
  } finally {
    if (terminal) {
      stdout.off("resize", resize).write(SANE_MODES);
      stdin.setRawMode(false);
    }
    stdin.unpipe().destroy();
  }
  return exec.exitCode();
}
