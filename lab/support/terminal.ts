import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { labEnvironment } from "../settings.ts";
import { lab } from "./lab.ts";
import { CLI } from "./run.ts";
import { waitFor } from "./wait.ts";

type Options = { program?: string; cwd?: string; env?: Record<string, string>; cols?: number; rows?: number };

/** Runs walledbox on a terminal, and shows what a person would see there. */
export function openTerminal(args: string[], { program = CLI, cwd, env, cols = 120, rows = 40 }: Options = {}) {
  const display = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  const variables = labEnvironment({ ...lab.variables, TERM: "xterm-256color", ...env });
  // Programs drop their prompts where CI is set.
  const { CI: _, ...interactive } = variables;
  const child = pty.spawn(program, args, { cols, rows, cwd: cwd ?? lab.scratch, env: interactive });
  child.onData((data) => display.write(data));
  // The display's answers to a program's questions, such as where the cursor is.
  display.onData((data) => child.write(data));
  const exited = new Promise<number>((resolve) => {
    child.onExit(({ exitCode, signal }) => display.write("", () => resolve(signal ? 128 + signal : exitCode)));
  });

  /** The screen and what has scrolled off it, with wrapped lines joined. */
  function screen(): string {
    const { active } = display.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines
      .map((line) => `${line?.isWrapped ? "" : "\n"}${line?.translateToString(true)}`)
      .join("")
      .trim();
  }

  return {
    screen,
    /** The exit code, once all output is on the screen. */
    exited,
    /** Enter is "\r", and Ctrl-C is "\x03". */
    type: (keys: string) => child.write(keys),
    waitForText(wanted: string | RegExp, timeoutMs?: number): Promise<string> {
      const look = () => {
        const shown = screen();
        if (typeof wanted === "string" ? shown.includes(wanted) : wanted.test(shown)) return shown;
        throw new Error(`The screen shows:\n${shown}`);
      };
      return waitFor(`${wanted} on the terminal`, look, timeoutMs);
    },
    /** Hangs up, as closing the window does. */
    close(): Promise<number> {
      child.kill("SIGHUP");
      return exited;
    },
  };
}
