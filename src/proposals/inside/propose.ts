import type { Command } from "commander";
import { PATHS } from "../../box/paths.ts";
import { readInstalled } from "../../config/read-installed.ts";
import { readOwnerText } from "../../config/toml-file.ts";
import { sendMail } from "../../inbox/inside/send-mail.ts";
import { textOnly } from "../../lib/commands.ts";
import { usageFailure } from "../../lib/failure.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { MAX_PROPOSAL_BYTES } from "../proposal.ts";
import { fingerprintOfWalls, reviewText } from "../review.ts";

const HOW = `Copy ${PATHS.wallsCopy}, edit the copy, and put "# looser" or "# not looser" on a new first line.`;

async function propose(file: string, { reason }: { reason: string }): Promise<void> {
  const text = readOwnerText(file);
  if (text === undefined) throw usageFailure(`There is no file ${file}.`, HOW);
  if (Buffer.byteLength(text) > MAX_PROPOSAL_BYTES)
    throw usageFailure(`${file} is larger than ${MAX_PROPOSAL_BYTES / 1024} KiB.`, "Leave its comments out.");
  const { walls } = readInstalled();
  // A courtesy: it spares the owner a proposal that would be refused.
  const { changes } = reviewText(file, text, walls);
  await sendMail({ type: "propose", text: reason, walls: text, against: fingerprintOfWalls(walls) });
  for (const { words } of changes) console.log(plainLine(words));
  console.log("The proposal is with the owner. Nothing changes unless they apply it, so continue with other work.");
}

export function define(command: Command): void {
  textOnly(command)
    .argument("<file>", "the changed walls.toml")
    .requiredOption("--reason <text>", "why the work needs this")
    .addHelpText("after", `\n${HOW}`)
    .action(propose);
}
