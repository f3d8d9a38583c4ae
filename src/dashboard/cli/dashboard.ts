import { once } from "node:events";
import type { Command } from "commander";
import { openEngine } from "../../box/cli/open-box.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { wholeNumber } from "../../cli/arguments.ts";
import { canAsk } from "../../cli/ask.ts";
import { interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { isKilled, KILLED_NOTICE } from "../../kill/control/permit.ts";
import { errorMessage } from "../../lib/failure.ts";
import { html, type Markup } from "../../lib/markup.ts";
import { mainScript } from "../../lib/package-files.ts";
import { runProgram } from "../../lib/program.ts";
import { openInBrowser } from "../../login/cli/browser.ts";
import { boxView } from "./box-view.ts";
import { readBoxOverview } from "./overview.ts";
import { serveDashboard } from "./server.ts";

async function everyBox(): Promise<Markup> {
  const { engine, home } = await openEngine();
  const views = (await listBoxes(engine)).map((box) =>
    readBoxOverview(engine, box).then(
      (overview) => boxView(overview, Date.now()),
      (error) => html`<section><h2>${box.name}</h2><p class="notice">${errorMessage(error)}</p></section>`,
    ),
  );
  const empty = views.length === 0 && html`<p>There is no box yet.</p>`;
  return html`${isKilled(home) && html`<p class="notice">${KILLED_NOTICE}</p>`}${empty}${await Promise.all(views)}`;
}

/** The command itself, so that the button is no second kill switch to keep right. */
async function kill(): Promise<string> {
  return runProgram(process.execPath, [mainScript(), "kill"]).then(
    () => "Every box has stopped.",
    (error) => serializeFailure(error).output ?? `THE KILL IS NOT CONFIRMED. ${errorMessage(error)}`,
  );
}

async function dashboard(options: BoxOptions & { port: number; browser: boolean }): Promise<void> {
  // Pages that ask at once share one reading.
  let reading: Promise<Markup> | undefined;
  const boxes = () => {
    reading ??= everyBox().finally(() => {
      reading = undefined;
    });
    return reading;
  };
  const url = await serveDashboard(options.port, { boxes, kill });
  const warning = "Anyone who has the address can read every box's sessions.";
  if (options.json) sayJson({ url });
  else say(`The dashboard is at this address until Ctrl-C. ${warning}\n\n  ${url}`);
  if (options.browser && canAsk()) openInBrowser(url);
  await once(interruption(), "abort");
  process.exit(0);
}

export function define(command: Command): void {
  command
    .option("--port <number>", "the port on 127.0.0.1 (default: any free one)", wholeNumber(0, 65535), 0)
    .option("--no-browser", "print the address without opening a browser")
    .action(dashboard);
}
