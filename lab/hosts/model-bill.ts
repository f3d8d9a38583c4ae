// What the model served, taken from the bytes that it sent, as a provider's bill would have it.
import type { IncomingMessage, ServerResponse } from "node:http";
import { PATHS } from "../../src/box/paths.ts";

export type Served = {
  /** The queued task whose worktree the request names. */
  task?: string;
  model: string;
  status: number;
  /** Whether the reply was sent to its end. If not, the counts are those that it had got to. */
  isWhole: boolean;
  inputTokens: number;
  outputTokens: number;
  requestBytes: number;
  seconds: number;
};

const WORKTREE = new RegExp(`${PATHS.tasks}/(t\\d+)`);

function lastCount(reply: string, field: string): number {
  return Number([...reply.matchAll(new RegExp(`"${field}":(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
}

/** Call it once the model has begun to read the request. It reads replies that are not compressed. */
export function addToBill(bill: Served[], request: IncomingMessage, response: ServerResponse): void {
  if (!/\/v1\/(messages|responses)(\?|$)/.test(request.url ?? "")) return;
  const startedMs = performance.now();
  let [body, reply] = ["", ""];
  request.on("data", (chunk) => {
    body += chunk;
  });
  for (const name of ["write", "end"] as const) {
    const send = response[name];
    Reflect.set(response, name, (...args: unknown[]) => {
      if (typeof args[0] === "string") reply += args[0];
      return Reflect.apply(send, response, args);
    });
  }
  response.on("close", () =>
    bill.push({
      task: WORKTREE.exec(body)?.[1],
      model: /"model":"([^"]+)"/.exec(body)?.[1] ?? "",
      status: response.statusCode,
      isWhole: response.writableFinished,
      inputTokens: lastCount(reply, "input_tokens"),
      outputTokens: lastCount(reply, "output_tokens"),
      requestBytes: Buffer.byteLength(body),
      seconds: (performance.now() - startedMs) / 1000,
    }),
  );
}
