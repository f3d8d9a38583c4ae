import type { ToolCall } from "./input.ts";

/** A call that gave the same result in each of the last `times` rounds. */
export type Streak = { call: string; result: string; times: number };

/** FNV-1a. Loading node:crypto would cost more than all the rest of the hook. */
function fingerprint(value: unknown): string {
  const text = JSON.stringify(value) ?? "";
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${text.length}-${hash >>> 0}`;
}

/** The model words a call's description anew each time. */
function callKey({ name, input: { description: _, ...input } }: ToolCall): string {
  return fingerprint([name, input]);
}

/** A round without the call, or with another result, ends its streak. */
export function streaksAfter(before: Streak[], round: ToolCall[]): Streak[] {
  return round.map((each) => {
    const [call, result] = [callKey(each), fingerprint(each.response)];
    const earlier = before.find((streak) => streak.call === call && streak.result === result);
    return { call, result, times: (earlier?.times ?? 0) + 1 };
  });
}

export function timesRepeated(streaks: Streak[], call: ToolCall): number {
  const key = streaks.length > 0 ? callKey(call) : "";
  return streaks.find((streak) => streak.call === key)?.times ?? 0;
}
