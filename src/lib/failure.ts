/** An error meant for a person: its cause, the next step, and the output of whatever failed. */
export class Failure extends Error {
  readonly next: string | undefined;
  readonly output: string | undefined;
  /** 1 for failed or refused, 2 for wrong usage or config. */
  readonly exitCode: 1 | 2;

  constructor(cause: string, details: { next?: string; output?: string; exitCode?: 1 | 2 } = {}) {
    super(cause);
    this.next = details.next;
    this.output = details.output;
    this.exitCode = details.exitCode ?? 1;
  }
}

export function usageFailure(cause: string, next?: string): Failure {
  return new Failure(cause, { next, exitCode: 2 });
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The cause, and the next step if there is one. */
export function explainError(error: unknown): string {
  return error instanceof Failure && error.next ? `${error.message} ${error.next}` : errorMessage(error);
}

/** The system's name for an error, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
