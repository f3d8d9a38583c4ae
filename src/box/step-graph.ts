import pRetry from "p-retry";
import { Failure } from "../lib/failure.ts";
import { type StepEvent, serializeFailure } from "./step-event.ts";

export type StepContext = {
  signal: AbortSignal;
  /** Takes the step's output. The last line is shown as progress, and the end of it all if the step fails. */
  onOutput(text: string): void;
  /** Runs the part of a step that needs the network, again if it fails. All else in a step is tried once. */
  overNetwork<T>(work: () => Promise<T>): Promise<T>;
};

export type StepOutline = { id: string; title: string; needs: string[] };
/** `run` may resolve to a word on how it went, such as "cached". It must be safe to run again after any failure. */
export type Step = StepOutline & { run(context: StepContext): Promise<string | undefined> };

/** A step that throws this is shown as failed, but the box is usable without it, so all else goes on. */
export class StepWarning extends Failure {}

type Options = { onEvent(event: StepEvent): void; onWarning?(warning: StepWarning): void; signal?: AbortSignal };

const NETWORK_ATTEMPTS = 4;
const KEPT_OUTPUT = 4000;

function contextFor(id: string, options: Options, signal: AbortSignal): StepContext & { output(): string } {
  let output = "";
  const onOutput = (text: string) => {
    output = `${output}${text}`.slice(-KEPT_OUTPUT);
    const detail = text
      .trim()
      .split(/[\r\n]+/)
      .at(-1);
    if (detail) options.onEvent({ id, status: "running", detail });
  };
  const overNetwork = <T>(work: () => Promise<T>) =>
    pRetry(() => work(), {
      retries: NETWORK_ATTEMPTS - 1,
      minTimeout: 150,
      randomize: true,
      signal,
      onFailedAttempt({ error, attemptNumber, retriesLeft }) {
        if (retriesLeft > 0 && !signal.aborted)
          onOutput(`attempt ${attemptNumber} of ${NETWORK_ATTEMPTS} failed: ${error.message}\n`);
      },
    });
  return { signal, onOutput, overNetwork, output: () => output };
}

/**
 * Runs each step as soon as those that it needs are done. A failed step skips all that depends on it, the others
 * finish, and then this throws. A step can only need steps listed before it, so there is no cycle.
 */
export async function runGraph(steps: Step[], options: Options): Promise<void> {
  const signal = options.signal ?? new AbortController().signal;
  for (const [index, step] of steps.entries()) {
    const unknown = step.needs.find((id) => !steps.slice(0, index).some((earlier) => earlier.id === id));
    if (unknown) throw new Error(`The step "${step.id}" needs "${unknown}", which is not listed before it.`);
  }
  for (const { id } of steps) options.onEvent({ id, status: "pending" });

  const results = new Map<string, Promise<boolean>>();
  const failures: Failure[] = [];
  async function attempt({ id, title, needs, run }: Step): Promise<boolean> {
    const isReady = (await Promise.all(needs.map((need) => results.get(need)))).every(Boolean);
    if (!isReady || signal.aborted) {
      options.onEvent({ id, status: "skipped" });
      return false;
    }
    options.onEvent({ id, status: "running" });
    const context = contextFor(id, options, signal);
    try {
      options.onEvent({ id, status: "done", detail: await run(context) });
      return true;
    } catch (error) {
      const { cause, next, output = context.output() } = serializeFailure(error);
      options.onEvent({ id, status: "failed", failure: { cause, next, output } });
      if (error instanceof StepWarning) {
        options.onWarning?.(error);
        return true;
      }
      const fallback = "Run the same command again to continue from where it stopped.";
      failures.push(new Failure(`${title}: ${cause}`, { next: next ?? fallback, output }));
      return false;
    }
  }
  for (const step of steps) results.set(step.id, attempt(step));
  await Promise.all(results.values());

  signal.throwIfAborted();
  const [first, ...others] = failures;
  if (first) throw others.length === 0 ? first : new AggregateError(failures, first.message);
}
