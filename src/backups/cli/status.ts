import { shortTime } from "../../lib/plain-text.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { readRecoveryState, recordedSnapshots } from "./records.ts";

export const recoveryPart: StatusPart = async ({ engine, box, warden }) => {
  const [state, snapshots] = await Promise.all([
    readRecoveryState(engine, box.name),
    recordedSnapshots(engine, box.name),
  ]);
  const [last, lastGood] = [snapshots.at(-1), snapshots.findLast(({ good }) => good)];
  const failed = (attempt: { at: string; failure?: { cause: string } } | undefined) =>
    attempt?.failure ? `; the latest attempt failed at ${shortTime(attempt.at)} UTC` : "";
  const broken = last && !last.good ? ", when the box's system was not working" : "";
  const saved = last
    ? `${snapshots.length} saved, the latest at ${shortTime(last.time)} UTC${broken}`
    : "none taken yet";
  const mirrored = state?.mirrored ? `backed up at ${shortTime(state.mirrored.at)} UTC` : "not backed up yet";
  const doing = warden?.recovery.doing;
  return {
    json: {
      snapshots: {
        count: snapshots.length,
        last: last ? { id: last.id, time: last.time } : null,
        lastGood: lastGood ? { id: lastGood.id, time: lastGood.time } : null,
        failure: state?.snapshot?.failure?.cause ?? null,
        checkFailure: state?.upkeep?.failure?.cause ?? null,
        unfinishedRestore: state?.pending !== undefined,
      },
      mirror: { time: state?.mirrored?.at ?? null, failure: state?.mirror?.failure?.cause ?? null },
    },
    rows: [
      ["Snapshots", `${saved}${failed(state?.snapshot)}`],
      ["Mirror", `git history ${mirrored}${failed(state?.mirror)}`],
      ["Under way", doing ?? (state?.pending ? "a restore that is not finished" : "")],
    ],
  };
};
