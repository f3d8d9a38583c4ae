import type { JobReport } from "../job-task.ts";

export function report(message: JobReport): Promise<void> {
  return new Promise((resolve) => process.stderr.write(`${JSON.stringify(message)}\n`, () => resolve()));
}
