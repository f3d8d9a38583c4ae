// Tells walledbox what happens in an unattended session, and when it has ended.

import type { AnswerFormat } from "../../agent.ts";
import { findSubject } from "../../call-subject.ts";
import type { Report, SessionError } from "../output-schema.ts";
import { answerTaker } from "./answer.ts";
import type { BusEvent, Part, Permissions, ToolPart } from "./api.ts";
import { denyRules } from "./deny-rules.ts";
import { type Session, wordsOf } from "./sessions.ts";
import { hookCall } from "./tool-calls.ts";

/** After a reply that just stops, OpenCode asks again at once, for ever. */
const MAX_UNFINISHED_REPLIES = 5;
const MAX_STEPS_WITHOUT_TOOLS = 4;

type Options = { print(report: Report): void; sessionOf(id: string): Session; answerFormat?: AnswerFormat };

const ownError = (message: string): SessionError => ({ name: "UnknownError", data: { message } });

export function sessionReporter({ print, sessionOf, answerFormat }: Options) {
  const answers = answerFormat && answerTaker(answerFormat);
  const startedCalls = new Set<string>();
  const endedCalls = new Set<string>();
  const texts = new Map<string, { sessionID: string; text: string; reportedLength: number }>();
  let rules = denyRules({});
  let answer: unknown;
  let error: SessionError | undefined;
  let finishReason = "";
  let steps = 0;
  let unfinishedReplies = 0;
  let hasEnded = false;

  const whose = (id: string) => (sessionOf(id).parent ? { isSubagent: true as const } : {});
  const isFirst = (seen: Set<string>, id: string) => !seen.has(id) && Boolean(seen.add(id));

  /** In the Chat format a text ends only with its stream, which is after the calls that it leads up to. */
  function reportTexts(session: string): void {
    for (const each of texts.values()) {
      if (each.sessionID !== session || each.text.length <= each.reportedLength) continue;
      print({ type: "said", text: each.text.slice(each.reportedLength), ...whose(session) });
      each.reportedLength = each.text.length;
    }
  }

  function readText(part: Part): void {
    const { id, sessionID } = part;
    const known = texts.get(id) ?? { sessionID, text: "", reportedLength: 0 };
    texts.set(id, known);
    if (!wordsOf(part)) return;
    known.text = wordsOf(part);
    reportTexts(sessionID);
    texts.delete(id);
  }

  function readCall({ id, sessionID, tool, state }: Part & ToolPart): void {
    if (state.status === "pending") return;
    const name = hookCall(tool, {}).tool_name;
    const subject = findSubject(state.input);
    if (isFirst(startedCalls, id)) {
      reportTexts(sessionID);
      print({ type: "tool", name, text: subject, input: JSON.stringify(state.input), ...whose(sessionID) });
    }
    if (state.status === "running" || !isFirst(endedCalls, id)) return;
    const text = state.output ?? state.error ?? "";
    const isError = state.status === "error" || Boolean(state.metadata?.exit);
    print({ type: "tool-result", isError, text, ...whose(sessionID) });
    for (const setting of rules.behind(state.error ?? "", tool, subject))
      print({ type: "restricted", setting, effect: `denied a call of ${name}` });
  }

  function readPart(part: Part): void {
    const isMain = !sessionOf(part.sessionID).parent;
    if (part.type === "tool") readCall(part);
    else if (part.type === "text") readText(part);
    // OpenCode gets over some errors, such as a full context.
    else if (part.type === "step-start" && isMain) error = undefined;
    else if (part.type === "step-finish") {
      steps++;
      unfinishedReplies = ["unknown", "other"].includes(part.reason) ? unfinishedReplies + 1 : 0;
      if (isMain) finishReason = part.reason;
    }
  }

  function end({ lastWords: reply }: Session): void {
    if (hasEnded) return;
    hasEnded = true;
    answer ??= answers?.fromReply(reply);
    if (answer !== undefined || (!error && finishReason === "stop")) print({ type: "ended", reply, answer });
    else
      print({ type: "ended", reply, error: error ?? ownError(`The model's last reply ended with "${finishReason}".`) });
  }

  function whyOver(session: Session): string | undefined {
    if (answer !== undefined && !session.parent) return "The answer has been given.";
    if (unfinishedReplies >= MAX_UNFINISHED_REPLIES) return `The model's reply broke off ${unfinishedReplies} times.`;
    const isOutOfSteps = answerFormat?.onlyInstructions && steps >= MAX_STEPS_WITHOUT_TOOLS;
    return isOutOfSteps ? `The model gave no answer in ${steps} tries.` : undefined;
  }

  return {
    readRules(permissions: Permissions | undefined): void {
      rules = denyRules(permissions);
      print({ type: "rules", names: rules.names });
      for (const { setting, tool } of answerFormat?.onlyInstructions ? [] : rules.removals)
        print({ type: "restricted", setting, effect: `removed the ${tool} tool` });
    },

    take({ type, properties }: BusEvent): void {
      if (type === "message.part.updated") readPart(properties.part);
      else if (type === "message.part.delta") {
        const known = texts.get(properties.partID);
        if (known) known.text += properties.delta;
      } else if (type === "session.status" && properties.status.type === "retry")
        print({ type: "notice", text: `The model's answer failed (${properties.status.message}); trying again.` });
      else if (type === "session.error" && properties.sessionID && !sessionOf(properties.sessionID).parent)
        error ??= properties.error;
      else if (type === "session.idle" && !sessionOf(properties.sessionID).parent) end(sessionOf(properties.sessionID));
    },

    takeAnswer(session: Session, given: unknown): void {
      if (session.parent) throw new Error("Only the main agent gives the answer. Reply in plain text.");
      answers?.check(given);
      answer = given;
    },

    /** A plugin can keep OpenCode from taking another step only by throwing. */
    beforeRequest(session: Session): void {
      const reason = whyOver(session);
      if (!reason) return;
      error = ownError(reason);
      if (!session.parent) end(session);
      throw new Error(reason);
    },
  };
}
