import { Command, CommanderError, Option } from "commander";
import { codeOf } from "../lib/failure.ts";
import { packageVersion } from "../lib/package-files.ts";
import { plainText } from "../lib/plain-text.ts";
import { canAsk } from "./ask.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "./interruption.ts";
import { note, reportError } from "./output.ts";

type Definition = () => Promise<{ define(command: Command): void }>;

// A command's code is loaded only when it is called.
const COMMANDS: [name: string, summary: string, load: Definition][] = [
  ["demo", "watch Claude Code work in a box, with no account", () => import("../demo/cli/demo.ts")],
  ["login", "give the gate a credential, which no box can read", () => import("../login/cli/login.ts")],
  ["logout", "remove a credential", () => import("../login/cli/logout.ts")],
  [
    "doctor",
    "find what is wrong with the engine or a box, and say how to mend it",
    () => import("../doctor/cli/doctor.ts"),
  ],
  ["engine", "show, start, stop or prepare the container engine", () => import("../box/cli/engine.ts")],
  ["upgrade", "fetch the latest walledbox, and give it to the boxes", () => import("../box/cli/upgrade.ts")],
  ["completions", "print a shell's completion script", () => import("./completions.ts")],
  ["start", "make a box, or bring one up", () => import("../box/cli/start.ts")],
  ["stop", "stop a box, and keep its files", () => import("../box/cli/stop.ts")],
  ["list", "list the boxes", () => import("../box/cli/list.ts")],
  ["rebuild", "give a box a fresh system, and keep its data", () => import("../backups/cli/rebuild.ts")],
  ["destroy", "delete a box and all that is in it", () => import("../box/cli/destroy.ts")],
  ["launch", "open Claude Code in a box, or return to it", () => import("../sessions/cli/launch.ts")],
  ["run", "give the agent a task", () => import("../sessions/cli/run.ts")],
  ["tell", "send the agent a message", () => import("../inbox/cli/tell.ts")],
  ["inbox", "read the agent's questions and the warden's alerts", () => import("../inbox/cli/inbox.ts")],
  ["pause", "pause the agent; the box and its services go on", () => import("../sessions/cli/pause.ts")],
  ["resume", "let the agent go on", () => import("../sessions/cli/resume.ts")],
  ["audit", "have agents audit the repository, and check each claim", () => import("../audit/cli/audit.ts")],
  ["wave", "have several agents resolve issues, each in a pull request", () => import("../audit/cli/wave.ts")],
  ["exec", "run a command in a box", () => import("../box/cli/exec.ts")],
  ["shell", "open a shell in a box", () => import("../box/cli/shell.ts")],
  ["cp", "copy files into or out of a box", () => import("../box/cli/cp.ts")],
  ["open", "forward a port of the box to this machine, until Ctrl-C", () => import("../network/cli/open.ts")],
  ["code", "open VS Code attached to a box", () => import("../box/cli/code.ts")],
  ["pull", "bring the box's branches into your checkout", () => import("../backups/cli/pull.ts")],
  ["status", "show how a box is doing", () => import("../status/cli/status.ts")],
  ["dashboard", "serve a page that shows every box", () => import("../dashboard/cli/dashboard.ts")],
  ["logs", "show what the warden and the agent did", () => import("../journal/cli/logs.ts")],
  ["sessions", "list the sessions, or show one", () => import("../sessions/cli/sessions.ts")],
  ["storage", "show what fills a box, or free space in it", () => import("../storage/cli/storage.ts")],
  ["check", "try to cross each wall, and prove that the try can succeed", () => import("../check/cli/check.ts")],
  [
    "proposals",
    "list or show the changes of the walls that the agent asks for",
    () => import("../proposals/cli/proposals.ts"),
  ],
  ["install", "apply your edits of walls.toml and box.toml, or a proposal", () => import("../config/cli/install.ts")],
  ["net", "show what a box looked up, reached and was refused", () => import("../network/cli/net.ts")],
  ["why", "say whether a box may reach a host, and by which rule", () => import("../network/cli/why.ts")],
  ["kill", "end every box at once, until `release`", () => import("../kill/cli/kill.ts")],
  ["release", "let boxes start again after `kill`", () => import("../kill/cli/release.ts")],
  ["heartbeat", "have GitHub watch a box, or send a test alert", () => import("../heartbeat/cli/heartbeat.ts")],
  ["snapshot", "take a snapshot now", () => import("../backups/cli/snapshot.ts")],
  ["snapshots", "list or export the snapshots", () => import("../backups/cli/snapshots.ts")],
  ["restore", "put back a snapshot, or part of one", () => import("../backups/cli/restore.ts")],
  ["mirror", "show or update the copy of the box's git history", () => import("../backups/cli/mirror.ts")],
  ["stack", "list or add languages, databases and packages", () => import("../box/cli/stack.ts")],
  [
    "plugins",
    "list, add or remove plugins, marketplaces and MCP servers",
    () => import("../agents/claude/cli/plugins.ts"),
  ],
  ["harness", "show, lint or switch the rules that the agent works by", () => import("../harness/cli/harness.ts")],
  ["memory", "read or change what the agent remembers", () => import("../harness/cli/memory.ts")],
  ["frame", "add the rules against slop to a project, or check them", () => import("../harness/frame/command.ts")],
  ["eval", "measure a change of the harness, by a rule fixed beforehand", () => import("../eval/cli/eval.ts")],
];

/** Lets `--box` stand before or after any command, and otherwise come from WALLEDBOX_BOX. */
function takeBoxOption(command: Command): void {
  command.addOption(new Option("--box <name>", "the box (default: $WALLEDBOX_BOX, this folder's, or the only one)"));
  for (const inner of command.commands) takeBoxOption(inner);
}

/** The program, with the code of those commands that `isWanted`. */
export async function programWith(isWanted: (name: string) => boolean): Promise<Command> {
  const program = new Command("walledbox")
    .description("Gives Claude Code a container where it is root and asks no permission, behind walls.")
    .version(packageVersion())
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(plainText(text)) })
    .exitOverride()
    .hook("preAction", (_program, command) => {
      const box = command.opts().box ?? command.optsWithGlobals().box ?? (process.env.WALLEDBOX_BOX || undefined);
      command.setOptionValue("box", box);
    });
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    if (isWanted(name)) (await load()).define(command);
  }
  takeBoxOption(program);
  return program;
}

export async function main(args: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  const program = await programWith((name) => args.includes(name));
  const isBare = args.length === 0 || (args.length === 2 && args[0] === "--box");
  try {
    if (isBare && canAsk())
      await (await import("./menu/menu.ts")).menu({ box: args[1] ?? (process.env.WALLEDBOX_BOX || undefined) });
    else if (isBare) program.outputHelp();
    else await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else if (!wasInterrupted()) process.exitCode = reportError(error);
    else {
      note("Interrupted. Running the command again carries on from here.");
      process.exit(INTERRUPTED_EXIT_CODE);
    }
  }
}
