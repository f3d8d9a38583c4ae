import type { Command } from "commander";
import { agrees } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, sayJson } from "../../cli/output.ts";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { partName } from "../names.ts";
import { PATHS } from "../paths.ts";
import { commandFor, openRunningBox } from "./open-box.ts";

const WARNING =
  "VS Code gives the box access to your SSH keys and git credentials, and lets it run commands on this machine. " +
  "While it is attached, the agent has that access too, and the walls do not protect you.";

async function code(options: BoxOptions): Promise<void> {
  const { engine, box } = await openRunningBox(options, ["box"]);
  if (!box.isTrusted) {
    note(WARNING);
    if (!(await agrees("Attach anyway?", options.yes)))
      throw new Failure("VS Code was not opened.", {
        next: `To confirm, add --yes. ${commandFor(box.name, "pull")} shows the work with no such risk.`,
      });
  }
  const target = { containerName: `/${partName(box.name, "box")}`, settings: { host: engine.endpoint.host } };
  const uri = `vscode-remote://attached-container+${Buffer.from(JSON.stringify(target)).toString("hex")}${PATHS.workspace}`;
  await runProgram("code", ["--folder-uri", uri], { next: "VS Code needs its Dev Containers extension." });
  if (options.json) sayJson({ uri });
}

export function define(command: Command): void {
  command.option("-y, --yes", "attach to a walled box without asking").action(code);
}
