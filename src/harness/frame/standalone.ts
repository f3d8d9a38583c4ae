import { parseArgs } from "node:util";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { plainText } from "../../lib/plain-text.ts";
import { checkFrame } from "./check.ts";

// `frame check` as one file. `frame init` copies it into a project, so that its hook and its CI need only Node and git.

try {
  const { values } = parseArgs({
    options: { base: { type: "string" }, "require-coverage": { type: "boolean" }, json: { type: "boolean" } },
  });
  checkFrame({ ...values, requireCoverage: values["require-coverage"] });
} catch (error) {
  const { message, output, next, exitCode } = error instanceof Failure ? error : new Failure(errorMessage(error));
  console.error(plainText([message, output, next].filter(Boolean).join("\n")));
  process.exitCode = exitCode;
}
