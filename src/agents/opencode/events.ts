// Turns each line of a session's output into our own events.

import { tryParseJson } from "../../lib/lines.ts";
import type { Agent, AgentResult } from "../agent.ts";
import { collectProblems } from "../event-parts.ts";
import { lineSchema, type Report, type SessionError } from "./output-schema.ts";

const MODEL_ERRORS = new Map([
  ["APIError", "api_error"],
  ["ProviderAuthError", "authentication_failed"],
]);

function failure({ name, data }: SessionError, reply = ""): AgentResult {
  const fromModel = { apiStatus: data.statusCode, apiError: MODEL_ERRORS.get(name) };
  return { type: "result", isError: true, text: data.message || name, reply, ...fromModel };
}

export const readSession: Agent["readSession"] = (emit) => {
  const { problems, add } = collectProblems((problem) => emit({ type: "setting-problem", problem }));
  let present: string[] | undefined;
  let firstError: SessionError | undefined;
  let hasResult = false;

  function read(report: Report): void {
    if (report.type === "rules") present ??= report.names;
    else if (report.type === "restricted") add({ setting: report.setting, effect: report.effect });
    else if (report.type === "ended") {
      const { reply, answer, error } = report;
      hasResult = true;
      emit(error ? failure(error, reply) : { type: "result", isError: false, text: reply, reply, answer });
    } else emit(report);
  }

  return {
    take(text) {
      const line = lineSchema.safeParse(tryParseJson(text)).data;
      if (line?.type === "walledbox") read(line.report);
      else firstError ??= line?.error;
    },
    finish() {
      if (!hasResult && firstError) emit(failure(firstError));
      return { problems, isRestricted: problems.length > 0, isStopped: false, suspects: [], present };
    },
  };
};
