import { join } from "node:path";
import { runProgram } from "../../src/lib/program.ts";
import { CHECKOUT } from "../layout.ts";
import { labEnvironment } from "../settings.ts";

type Variables = Record<string, string>;

const PROGRAM = join(CHECKOUT, "walledbox");
const next = "Fix that, then run `scripts/lab up` again.";

/** Runs the checkout's walledbox. All that it says is progress, since standard output is for the `export` lines. */
export async function runCli(variables: Variables, args: string[]): Promise<void> {
  const onOutput = (text: string) => process.stderr.write(text);
  await runProgram(PROGRAM, args, { env: labEnvironment(variables), onOutput, next });
}

/** Says nothing unless it fails: advice about a made-up token is of no use. */
export async function logIn(variables: Variables, args: string[], token: string): Promise<void> {
  await runProgram(PROGRAM, ["login", ...args], { env: labEnvironment(variables), input: token, next });
}
