import { programOutput, runProgram } from "../../lib/program.ts";

const ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  // A broken ref is passed over, and does not stop the others.
  GIT_REF_PARANOIA: "0",
};

/** Old, honest repositories have these faults, and none can harm a checkout. */
export const HARMLESS_FAULTS = [
  "zeroPaddedFilemode",
  "badTimezone",
  "badDate",
  "zeroPaddedDate",
  "badEmail",
  "missingEmail",
  "missingSpaceBeforeDate",
  "missingSpaceBeforeEmail",
  "missingNameBeforeEmail",
  "missingTaggerEntry",
];

/** Makes git accept that a promisor pack refers to objects that are not there. It never tries to fetch them. */
export const AS_PARTIAL = ["-c", "remote.elsewhere.promisor=true", "-c", "protocol.allow=never"];

export async function git(repository: string, args: string[], lines: string[] = []): Promise<string> {
  const input = lines.map((line) => `${line}\n`).join("");
  return (await runProgram("git", [`--git-dir=${repository}`, ...args], { env: ENVIRONMENT, input })).toString();
}

export function gitSucceeds(repository: string, args: string[], lines?: string[]): Promise<boolean> {
  return git(repository, args, lines).then(
    () => true,
    () => false,
  );
}

export function gitStream(args: string[], input: string | AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  return programOutput("git", args, { env: ENVIRONMENT, input });
}
