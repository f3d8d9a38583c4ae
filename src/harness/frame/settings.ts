import * as z from "zod";
import { formatSchema } from "../../policy/schema.ts";

export const FRAME_FILES = { settings: ".walledbox/frame.toml", checker: ".walledbox/frame.cjs" };

export const USUAL_FLOOR = 97;

export const frameSchema = z.strictObject({
  format: formatSchema,
  comment_ban: z.boolean().default(true).describe("Reject comments that a change adds to code and config."),
  coverage: z.boolean().default(true).describe("Require line coverage of at least coverage_floor."),
  coverage_floor: z.number().min(0).max(100).default(USUAL_FLOOR).describe("The minimum line coverage, in percent."),
  coverage_report: z
    .string()
    .default("")
    .describe("An lcov or Cobertura file. Leave empty to search the usual places."),
  empty_tests: z.boolean().default(true).describe("Reject new tests that assert nothing."),
  ignore: z
    .array(z.string().min(1))
    .default([])
    .describe('Paths to skip, as git patterns such as "vendor/" or "*.gen.go".'),
});
