import { Command, CommanderError, Option } from "commander";
import { packageVersion } from "../config/package-files.ts";
import { codeOf } from "../messages/failure.ts";
import { plainText } from "../messages/plain-text.ts";
import { canAsk } from "./ask.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "./interruption.ts";
import { note, reportError } from "./output.ts";

type Definition = () => Promise<{ define(command: Command): void }>;

// A command's code is loaded only when it is called.
const COMMANDS: [name: string, summary: string, load: Definition][] = [
  ["demo", "watch Claude Code work in a box, with no account", () => import("./commands/demo.ts")],
  ["login", "give the gate a credential, which no box can read", () => import("./commands/login.ts")],
  ["logout", "remove a credential", () => import("./commands/logout.ts")],
  [
    "doctor",
    "find what is wrong with the engine or a box, and say how to mend it",
    () => import("./commands/doctor.ts"),
  ],
  ["engine", "show, start, stop or prepare the container engine", () => import("./commands/engine.ts")],
  ["upgrade", "fetch the latest walledbox, and give it to the boxes", () => import("./commands/upgrade.ts")],
  ["completions", "print a shell's completion script", () => import("./commands/completions.ts")],
  ["start", "make a box, or bring one up", () => import("./commands/start.ts")],
  ["stop", "stop a box, and keep its files", () => import("./commands/stop.ts")],
  ["list", "list the boxes", () => import("./commands/list.ts")],
  ["rebuild", "give a box a fresh system, and keep its data", () => import("./commands/rebuild.ts")],
  ["destroy", "delete a box and all that is in it", () => import("./commands/destroy.ts")],
  ["launch", "open Claude Code in a box, or return to it", () => import("./commands/launch.ts")],
  ["run", "give the agent a task", () => import("./commands/run.ts")],
  ["tell", "send the agent a message", () => import("./commands/tell.ts")],
  ["inbox", "read the agent's questions and the warden's alerts", () => import("./commands/inbox.ts")],
  ["pause", "pause the agent; the box and its services go on", () => import("./commands/pause.ts")],
  ["resume", "let the agent go on", () => import("./commands/resume.ts")],
  ["audit", "have agents audit the repository, and check each claim", () => import("./commands/audit.ts")],
  ["wave", "have several agents resolve issues, each in a pull request", () => import("./commands/wave.ts")],
  ["exec", "run a command in a box", () => import("./commands/exec.ts")],
  ["shell", "open a shell in a box", () => import("./commands/shell.ts")],
  ["cp", "copy files into or out of a box", () => import("./commands/cp.ts")],
  ["open", "forward a port of the box to this machine, until Ctrl-C", () => import("./commands/open.ts")],
  ["code", "open VS Code attached to a box", () => import("./commands/code.ts")],
  ["pull", "bring the box's branches into your checkout", () => import("./commands/pull.ts")],
  ["status", "show how a box is doing", () => import("./commands/status.ts")],
  ["dashboard", "serve a page that shows every box", () => import("./commands/dashboard.ts")],
  ["logs", "show what the warden and the agent did", () => import("./commands/logs.ts")],
  ["sessions", "list the sessions, or show one", () => import("./commands/sessions.ts")],
  ["storage", "show what fills a box, or free space in it", () => import("./commands/storage.ts")],
  ["check", "try to cross each wall, and prove that the try can succeed", () => import("./commands/check.ts")],
  [
    "proposals",
    "list or show the changes of the walls that the agent asks for",
    () => import("./commands/proposals.ts"),
  ],
  ["install", "apply your edits of walls.toml and box.toml, or a proposal", () => import("./commands/install.ts")],
  ["net", "show what a box looked up, reached and was refused", () => import("./commands/net.ts")],
  ["why", "say whether a box may reach a host, and by which rule", () => import("./commands/why.ts")],
  ["kill", "end every box at once, until `release`", () => import("./commands/kill.ts")],
  ["release", "let boxes start again after `kill`", () => import("./commands/release.ts")],
  ["heartbeat", "have GitHub watch a box, or send a test alert", () => import("./commands/heartbeat.ts")],
  ["snapshot", "take a snapshot now", () => import("./commands/snapshot.ts")],
  ["snapshots", "list or export the snapshots", () => import("./commands/snapshots.ts")],
  ["restore", "put back a snapshot, or part of one", () => import("./commands/restore.ts")],
  ["mirror", "show or update the copy of the box's git history", () => import("./commands/mirror.ts")],
  ["stack", "list or add languages, databases and packages", () => import("./commands/stack.ts")],
  ["plugins", "list, add or remove plugins, marketplaces and MCP servers", () => import("./commands/plugins.ts")],
  ["harness", "show, lint or switch the rules that the agent works by", () => import("./commands/harness.ts")],
  ["memory", "read or change what the agent remembers", () => import("./commands/memory.ts")],
  ["frame", "add the rules against slop to a project, or check them", () => import("../harness/frame/command.ts")],
  ["eval", "measure a change of the harness, by a rule fixed beforehand", () => import("./commands/eval.ts")],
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
