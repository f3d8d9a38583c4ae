// Types the examples of a page of the manual as they are written, and compares what they print with the page.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isExcerptOf, isShownBy } from "../examples/compare.ts";
import { isExcused } from "../examples/not-run.ts";
import { type Example, readExamples } from "../examples/pages.ts";
import { CHECKOUT } from "../layout.ts";
import { within } from "../setup/network.ts";
import type { LabBox } from "./box.ts";
import { lab } from "./lab.ts";
import { CLI, run } from "./run.ts";
import { openTerminal } from "./terminal.ts";

/** Where lines are typed. `memory` is the bash that brings back the folder and the variables of earlier lines. */
export type Shell = {
  command: (script: string) => [program: string, ...args: string[]];
  cwd?: string;
  env?: Record<string, string>;
  memory?: string;
};

type Terminal = ReturnType<typeof openTerminal>;

type Typing = {
  /** In place of the page's shell. */
  shell?: Shell;
  /** Standard input, such as a made-up token. */
  input?: string;
  /** The exit code, if it is not 0. */
  code?: number;
  /** Runs the line on a terminal, for a test that answers its questions or ends it with Ctrl-C. */
  terminal?: (terminal: Terminal) => Promise<unknown>;
};

/** Only to end a hang. */
const PAGE_MS = 1_800_000;

export const CTRL_C = "\x03";

/** For `terminal`: waits for a text, and then presses keys. */
export const press = (text: string | RegExp, keys: string) => async (terminal: Terminal) => {
  await terminal.waitForText(text, 300_000);
  terminal.type(keys);
};

/** The owner's shell. It is in the lab's closed network, so an example that names a real host cannot reach it. */
export function ownerShell(cwd: string, env: Record<string, string> = {}): Shell {
  const useLabNames = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/resolv.conf && exec "$@"'];
  const enter = [...within(lab.namespaces.engine), ...useLabNames, join(lab.machine.folder, "resolv.conf")];
  const trust = { GIT_SSL_CAINFO: lab.caFile, NODE_EXTRA_CA_CERTS: lab.caFile, CURL_CA_BUNDLE: lab.caFile };
  const path = [CHECKOUT, lab.cluster?.variables.PATH ?? process.env.PATH].join(":");
  return {
    command: (script) => ["env", ...enter, "bash", "-c", script],
    cwd,
    env: { PATH: path, HOME: join(cwd, ".."), NO_COLOR: "1", ...trust, ...env },
  };
}

export const boxShell = (box: LabBox): Shell => ({
  command: (script) => [CLI, "exec", "--", "bash", "-c", script],
  env: box.env,
});

async function typeLine(line: string, shell: Shell, { input, terminal }: Typing) {
  const { command, cwd, env, memory = "" } = shell;
  if (terminal) {
    const [program, ...args] = command(`${memory}\n${line}`);
    const opened = openTerminal(args, { program, cwd, env, cols: 250 });
    await terminal(opened).catch(async (error) => {
      await opened.close();
      throw error;
    });
    return { code: await opened.exited, output: opened.screen() };
  }
  const variable = /^(?:export )?(\w+)=/.exec(line)?.[1];
  const remember = `printf 'cd %q\\n' "$PWD"; ${variable ? `declare -p ${variable} 2>/dev/null` : ""}`;
  const [program, ...args] = command(`${memory}\n{ ${line}\n} 2>&1\ncode=$?; { ${remember}\n} >&2; exit $code`);
  const { code, stdout, stderr } = await run(program, args, { cwd, env, input, timeoutMs: PAGE_MS });
  if (!stderr.startsWith("cd ")) return { code, output: stdout + stderr };
  shell.memory = memory + stderr;
  return { code, output: stdout };
}

const replaced = (text: string, pairs: Record<string, string>) =>
  Object.entries(pairs).reduce((rest, [from, to]) => rest.replaceAll(from, to), text);

function openPage(path: string) {
  const examples = readExamples(path);
  const waiting = new Set(examples.filter((each) => each.kind !== "config" && !isExcused(path, each)));
  const printed: string[] = [];
  const commands = () => [...waiting].filter(({ kind }) => kind === "command");

  function find(among: Example[], start: string): Example {
    const example = among.find(({ text }) => text.startsWith(start));
    if (!example) throw new Error(`${path} has no example left that starts with: ${start}`);
    return example;
  }

  function currentShell({ shell = page.shell }: Typing): Shell {
    if (!shell) throw new Error("Set page.shell first.");
    return shell;
  }

  async function type(example: Example, typing: Typing = {}): Promise<string> {
    waiting.delete(example);
    const { code, output } = await typeLine(replaced(example.text, page.fill), currentShell(typing), typing);
    const seen = page.saw(output, `$ ${example.text}`);
    const story = `${path}\n$ ${example.text}\n${seen}\n`;
    expect.soft(code, `${story}Its exit code`).toBe(typing.code ?? 0);
    if (example.shown !== undefined && !isShownBy(example.shown, seen, page.varying)) {
      expect.soft(seen, `${story}Its output`).toBe(example.shown);
    }
    return output;
  }

  const page = {
    shell: undefined as Shell | undefined,
    /** In commands: each placeholder of the page, such as an id, and what is typed for it. */
    fill: {} as Record<string, string>,
    /** In output: each real text, such as a folder, and what the page shows for it. */
    rename: {} as Record<string, string>,
    /** Has a thing of the lab's stand for one of the page's, such as a host, in commands and in output. */
    standIn(shown: string, real: string): void {
      page.fill[shown] = real;
      page.rename[real] = shown;
    },
    /** What else may differ from the page. Each pattern needs the flag g. */
    varying: [] as RegExp[],
    /** Types the first command not yet typed that starts so, and returns what it printed. */
    type: (start: string, typing?: Typing) => type(find(commands(), start), typing),
    /** Types, in the page's order, the commands before the one that starts so. */
    async typeUntil(start: string, typing?: Typing): Promise<void> {
      const left = commands();
      for (const example of left.slice(0, left.indexOf(find(left, start)))) await type(example, typing);
    },
    async typeRest(typing?: Typing): Promise<void> {
      for (const example of commands()) await type(example, typing);
    },
    /** Runs a line of the test's own, which must succeed. The page may quote what it prints. */
    async sh(line: string, typing: Typing = {}): Promise<string> {
      const { code, output } = await typeLine(line, currentShell(typing), typing);
      expect(code, `${line}\n${page.saw(output, `(test) ${line}`)}`).toBe(typing.code ?? 0);
      return output.trim();
    },
    /** The text of the config or other file that starts so, for the test to use. */
    file(start: string): string {
      const example = find(
        examples.filter(({ kind }) => kind !== "command"),
        start,
      );
      waiting.delete(example);
      return example.text;
    },
    /** Adds output that the page may quote. TRANSCRIPT=FILE collects all output, to copy into a page. */
    saw(output: string, heading = "(seen)"): string {
      const seen = replaced(output, page.rename);
      printed.push(seen);
      if (process.env.TRANSCRIPT) appendFileSync(process.env.TRANSCRIPT, `${heading}\n${seen}\n`);
      return seen;
    },
  };

  const wasPrinted = ({ kind, text }: Example) =>
    kind === "output" && printed.some((output) => isExcerptOf(text, output, page.varying));
  return { page, findLeft: () => [...waiting].filter((each) => !wasPrinted(each)).map(({ text }) => text) };
}

export type Page = ReturnType<typeof openPage>["page"];

/** The test of a page. It fails if an example is left that lab/examples/not-run.ts does not list. */
export function testPage(path: string, follow: (page: Page) => Promise<void>): void {
  test(`the examples of ${path} work`, { timeout: PAGE_MS }, async () => {
    const { page, findLeft } = openPage(path);
    await follow(page);
    expect(findLeft(), `The examples of ${path} that were not typed, printed or used`).toEqual([]);
  });
}
