import { Failure } from "../../lib/failure.ts";
import type { Problem } from "./protocol.ts";

const LOG_IN = "Run `walledbox login github`.";
const REMEDIES: Record<Problem["kind"], string | undefined> = {
  off: "Check `repository.url` and `profile` in walls.toml.",
  "no-login": LOG_IN,
  rejected: `The token may have expired. ${LOG_IN}`,
  forbidden:
    "On GitHub, let the token read and write Contents, Issues and Pull requests, or run `walledbox login github` for a new one.",
  missing: "Check that `repository.url` in walls.toml is up to date, and that the token may use that repository.",
  invalid: undefined,
  "rate-limit": "If this goes on, see what else uses this GitHub account's API.",
  failed: "If this goes on, see `walledbox net`.",
};

export class GithubFailure extends Failure {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.text, { next: REMEDIES[problem.kind] });
    this.problem = problem;
  }
}

export function isProblem(error: unknown, ...kinds: Problem["kind"][]): error is GithubFailure {
  return error instanceof GithubFailure && kinds.includes(error.problem.kind);
}
