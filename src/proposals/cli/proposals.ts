import type { Command } from "commander";
import { commandFor, openBox, openRunningBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { describeChanges } from "../../config/cli/changes.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { quoted } from "../../journal/describe.ts";
import { usageFailure } from "../../lib/failure.ts";
import { shortened, shortTime } from "../../lib/plain-text.ts";
import type { Proposal } from "../proposal.ts";
import { type Assessment, assessProposal } from "../review.ts";
import { answerProposal, readProposal, readProposals } from "./box-proposals.ts";

function buildReport({ id, time, reason }: Proposal, assessment: Assessment) {
  const common = { id, time, reason, state: assessment.state };
  if (assessment.state !== "open") return { ...common, why: assessment.why, looser: null, changes: [] };
  return { ...common, why: null, looser: assessment.isLooser, changes: assessment.changes };
}

type Report = ReturnType<typeof buildReport>;

function show(box: string, { id, time, reason, why, changes }: Report): void {
  say(`Proposal ${id}, ${shortTime(time)}. The agent's reason:\n${quoted("  | ", reason)}\n`);
  const answer = `Answer with ${commandFor(box, `apply ${id}`)} or ${commandFor(box, `proposals ${id} --decline`)}.`;
  say(why ?? [...describeChanges(changes), answer].join("\n"));
}

function list(box: string, reports: Report[]): void {
  if (reports.length === 0) {
    say("There are no proposals.");
    return;
  }
  const rows = reports.map(({ id, time, state, looser, reason }) => [
    String(id),
    shortTime(time),
    looser === null ? state : `${state}, ${looser ? "looser" : "not looser"}`,
    shortened(reason.replace(/\s+/g, " "), 60),
  ]);
  sayTable([["ID", "FILED", "STATE", "THE AGENT'S REASON"], ...rows]);
  say(`See one with ${commandFor(box, "proposals ID")}.`);
}

async function proposals(id: string | undefined, options: BoxOptions & { decline?: boolean }): Promise<void> {
  if (options.decline && id === undefined) throw usageFailure("--decline needs the proposal's number.");
  const { engine, box } = await (options.decline ? openRunningBox(options, ["warden"]) : openBox(options));
  const { walls } = await requireInstalled(engine, box.name);
  const report = (proposal: Proposal) => buildReport(proposal, assessProposal(proposal, walls));
  if (id === undefined) {
    const reports = (await readProposals(engine, box)).map(report);
    return options.json ? sayJson({ proposals: reports }) : list(box.name, reports);
  }
  const proposal = await readProposal(engine, box, id);
  const isDeclining = options.decline && !proposal.answer;
  if (isDeclining) await answerProposal(engine, box, proposal, "declined");
  const shown = report(isDeclining ? { ...proposal, answer: "declined" } : proposal);
  return options.json ? sayJson(shown) : show(box.name, shown);
}

export function define(command: Command): void {
  command
    .argument("[id]", "the proposal to show")
    .option("--decline", "decline the proposal, and tell the agent")
    .action(proposals);
}
