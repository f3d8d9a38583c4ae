import { tmpdir } from "node:os";
import type { Command } from "commander";
import { commandFor, type OpenBox, openRunningBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { chooseCheckout } from "../../checkout/choose.ts";
import { isWorkspaceFilled } from "../../checkout/control/copy-step.ts";
import { Interrupted, interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { counted, plainLine } from "../../lib/plain-text.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import { chooseBranches, countUncommitted } from "../branches.ts";
import { runInBox } from "../control/run-in-box.ts";
import { describeForOwner } from "../describe.ts";
import { PLACE_BRANCHES, type Placed } from "../protocol.ts";
import { sendBranches } from "../send-branches.ts";

type Options = BoxOptions & { from?: string };

/** Asked before anything is sent, since that can take long. */
async function refuseUnlessReady({ engine, box }: OpenBox): Promise<void> {
  await callWarden(engine, box.name, PLACE_BRANCHES, { branches: [] }).catch((error) => {
    if (!errorMessage(error).includes("another version")) throw error;
    throw new Failure(`The box "${box.name}" runs a version of walledbox that has no \`push\`.`, {
      next: "Run `walledbox upgrade`, then push again.",
    });
  });
  if (await isWorkspaceFilled(engine, box.name)) return;
  throw new Failure("The repository has not been copied into the box yet.", {
    next: `Run ${commandFor(box.name, "start")}.`,
  });
}

function sayPlaced(box: string, placed: Placed[]): void {
  for (const each of placed) say(describeForOwner(each));
  if (placed.some(({ reason }) => reason === "session"))
    say(`The next session is asked to merge them. To ask the running one, use ${commandFor(box, 'tell "..."')}.`);
  else if (placed.some(({ reason }) => reason)) say("The next session is asked to merge what did not move.");
}

async function push(names: string[], options: Options): Promise<void> {
  const opened = await openRunningBox(options, ["box", "warden"]);
  const { engine, box } = opened;
  await refuseUnlessReady(opened);
  const checkout = await chooseCheckout(options.from, box.source, "--from");
  const branches = await chooseBranches(checkout, names);
  const signal = interruption();
  const ifInterrupted = (state: string) => (error: unknown) => {
    throw signal.aborted ? new Interrupted(state, { next: "Run the command again. Repeating it is harmless." }) : error;
  };

  const tell = (text: string) => note(plainLine(text));
  const sentCommits = await withScratchFolder(tmpdir(), async (scratch) => {
    const sending = {
      inBox: runInBox(engine, box.name, { signal }),
      scratch,
      signal,
      onProgress: tell,
      onWarning: tell,
    };
    const sent = await sendBranches(sending, {
      checkout,
      branches,
      mustMatch: options.from === undefined ? box : undefined,
    });
    signal.throwIfAborted();
    return sent;
  }).catch(ifInterrupted("No branch in the box has changed."));
  const placed = await callWarden(engine, box.name, PLACE_BRANCHES, { branches }, signal).catch(
    ifInterrupted("The commits are in the box, and the warden may go on to update its branches."),
  );

  const uncommittedFiles = await countUncommitted(checkout);
  if (options.json) sayJson({ name: box.name, checkout, sentCommits, branches: placed, uncommittedFiles });
  else sayPlaced(box.name, placed);
  if (uncommittedFiles > 0)
    tell(
      `Not sent: uncommitted changes to ${counted(uncommittedFiles, "file")} in ${checkout}. Commit them and push again.`,
    );
}

export function define(command: Command): void {
  command
    .argument("[branches...]", "local branches (default: the current one)")
    .option("--from <folder>", "the checkout (default: this one, or the one that the box was made from)")
    .action(push);
}
