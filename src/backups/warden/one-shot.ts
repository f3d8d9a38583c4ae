// A stopped box has no warden, and must stay stopped. This stands in for the warden for one request.

import { PATHS } from "../../box/paths.ts";
import { serializeFailure } from "../../box/step-event.ts";
import type { WardenReply } from "../../box/warden-protocol.ts";
import { readInstalled } from "../../config/read-installed.ts";
import { connectEngine } from "../../engine/client.ts";
import { openAlerts } from "../../journal/alerts.ts";
import { openJournal } from "../../journal/journal.ts";
import { Failure } from "../../lib/failure.ts";
import { openQueue, type Queue } from "../../tasks/warden/queue.ts";
import { RECOVERY } from "../protocol.ts";
import { openRecovery } from "./context.ts";
import { carryOut, cleanUpAfterCrash, progressReply } from "./requests.ts";

const reply = (message: WardenReply) => void process.stdout.write(`${JSON.stringify(message)}\n`);

export async function main([engineId, request = ""]: string[]): Promise<void> {
  process.on("SIGTERM", () => process.exit(1));
  // It ends with the command that sent it, which holds the box's lock.
  process.stdin.on("end", () => process.exit(0)).resume();
  try {
    const engine = await connectEngine({ host: `unix://${PATHS.engineSocket}` });
    if ((await engine.facts()).id !== engineId)
      throw new Failure("The socket that this job was given belongs to another engine.");
    reply(progressReply(""));

    const installed = readInstalled();
    const journal = openJournal(PATHS.journal);
    const alerts = openAlerts(PATHS.journal, journal);
    let queue: Queue | undefined;
    const recovery = openRecovery(
      { engine, journal, alerts },
      {
        exclusively: (work) => work(),
        bringUp: async () => {},
        beforeStop: async () => {},
        queue: () => (queue ??= openQueue(PATHS.journal, alerts.reportDamage)),
      },
    );
    const context = { ...recovery, installed, progress: (text: string) => reply(progressReply(text)) };
    await cleanUpAfterCrash(context, []);
    const value = await carryOut(context, RECOVERY.request.parse(JSON.parse(request)));
    reply({ type: "result", value: value ?? null });
  } catch (error) {
    reply({ type: "failure", failure: serializeFailure(error) });
  }
}
