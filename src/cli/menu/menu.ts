import { AGENTS } from "../../agents/index.ts";
import { DEFAULT_AGENT } from "../../agents/settings.ts";
import { boxesAround, checkedBoxName } from "../../box/cli/choose-box.ts";
import { findElsewhere, openBox } from "../../box/cli/open-box.ts";
import { openEngine } from "../../box/cli/open-engine.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { resolveSource } from "../../box/source.ts";
import { STACK_NAMES } from "../../config/stacks.ts";
import { type Box, listBoxes } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { readAlerts, readLoopState } from "../../journal/cli/read-journal.ts";
import { shortened } from "../../lib/plain-text.ts";
import { describeLoop } from "../../sessions/describe-loop.ts";
import { readTaskList } from "../../tasks/cli/read-tasks.ts";
import { INTERRUPTED_EXIT_CODE } from "../interruption.ts";
import type { BoxOptions } from "../options.ts";
import { runSelf } from "../run-self.ts";
import { type Actions, chooseAction, pick, resolveAction, withAnswer } from "./actions.ts";
import { firstRun } from "./first-run.ts";
import { Cancelled, choose } from "./prompts.ts";
import { taskActions } from "./task-actions.ts";

const BOX_ACTIONS: Actions = {
  "Run unattended": withAnswer("What is the task?", "run"),
  "Status in full": ["status"],
  Plugins: () =>
    pick("Plugins", {
      List: ["plugins", "list"],
      "Add a plugin": withAnswer("Which, as NAME@MARKETPLACE?", "plugins", "add"),
      "Remove a plugin": withAnswer("Which?", "plugins", "remove"),
      "Add a marketplace": withAnswer("Which, as OWNER/REPOSITORY or an address?", "plugins", "marketplace", "add"),
      "Import my own settings and skills": ["plugins", "import"],
    }),
  Harness: () =>
    pick("Harness", {
      Show: ["harness", "status"],
      On: ["harness", "on"],
      Off: ["harness", "off"],
      "My own": withAnswer("In which folder?", "harness", "use"),
    }),
  Stack: () =>
    pick("Stack", {
      List: ["stack", "list"],
      Add: withAnswer(`${STACK_NAMES.join(", ")}, or a package`, "stack", "add"),
    }),
  "Open in VS Code": ["code"],
  Walls: () =>
    pick("Walls", {
      "Check them quickly": ["check", "--quick"],
      "Prove them": ["check"],
      "See the agent's proposals": ["proposals"],
      "Edit walls.toml": ["config", "edit"],
      "Apply my edits": ["apply"],
    }),
  Stop: ["stop"],
};

async function actionsFor(engine: Engine, box: Box): Promise<Actions> {
  if (box.state !== "running")
    return { Start: ["start"], "See what waits for me": ["report"], "Status in full": ["status"] };
  const installed = await readInstalled(engine, box.name).catch(() => undefined);
  const { name } = AGENTS[installed?.agent ?? DEFAULT_AGENT];
  return { ...taskActions(() => readTaskList(engine, box.name)), [`Open ${name}`]: ["launch"], ...BOX_ACTIONS };
}

async function statusLine(engine: Engine, box: Box): Promise<string> {
  const [state, alerts] = await Promise.all([readLoopState(engine, box.name), readAlerts(engine, box.name)]);
  const parts = [
    box.state,
    box.isTrusted && "trusted",
    box.state === "running" && describeLoop(state),
    alerts.length > 0 && `inbox: ${alerts.length}`,
  ];
  return shortened(`${box.name}: ${parts.filter(Boolean).join(" · ")}`, 74);
}

async function chooseBox(boxes: Box[], typed: string | undefined): Promise<string | undefined> {
  if (typed !== undefined) return boxes.find(({ name }) => name === checkedBoxName(typed))?.name;
  const here = (await resolveSource(".").catch(() => undefined))?.location;
  const own = boxes.find(({ source }) => source === here);
  if (own || boxes.length === 0 || (boxes.length === 1 && !here)) return (own ?? boxes[0])?.name;
  // No box's name has a slash. The prefix also keeps a name such as "2024" from being sorted to the top.
  const existing = Object.fromEntries(boxes.map(({ name, state }) => [`/${name}`, `${name} (${state})`]));
  const choices = here ? { "/": "A new one, for this folder", ...existing } : { ...existing, "/": "A new one" };
  return (await choose<string>("Which box?", choices)).slice(1) || undefined;
}

async function findOrChooseBox(options: BoxOptions): Promise<string | undefined> {
  // Several boxes that match are offered as a choice, below.
  const elsewhere = await findElsewhere(options).catch((error) => (options.box ? Promise.reject(error) : undefined));
  if (elsewhere && (options.box || boxesAround([elsewhere], process.cwd()).length > 0)) return elsewhere.name;
  // With no engine, this offers one, or says what is missing.
  if (!(await openEngine().catch(() => undefined)) && !(await runSelf(["engine", "start"]))) throw new Cancelled();
  return chooseBox(await listBoxes((await openEngine()).engine), options.box);
}

/** Bare `walledbox`, on a terminal. */
export async function menu(options: BoxOptions): Promise<void> {
  try {
    const name = await findOrChooseBox(options);
    if (name === undefined) return await firstRun(options.box, await listBoxes((await openEngine()).engine));
    process.env.WALLEDBOX_BOX = name;
    for (;;) {
      const { engine, box } = await openBox({ box: name });
      const [title, actions] = await Promise.all([statusLine(engine, box), actionsFor(engine, box)]);
      const action = await chooseAction(title, actions, "Quit");
      if (!action) return;
      const command = await resolveAction(action);
      if (command) await runSelf(command);
    }
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    process.exitCode = INTERRUPTED_EXIT_CODE;
  }
}
