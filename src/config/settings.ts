import * as z from "zod";
import { harnessSettingsSchema } from "../harness/settings.ts";
import { formatSchema } from "../policy/schema.ts";
import { projectSchema } from "./project-settings.ts";
import { STACK_NAMES } from "./stacks.ts";

export const packageNameSchema = z
  .string()
  .regex(/^[a-z0-9][a-z0-9+.-]*[a-z0-9+]$/, "must be names of Debian packages");

/** box.toml: what shapes a box and is not a wall. */
export const settingsSchema = z.strictObject({
  format: formatSchema,
  model: z
    .string()
    .regex(/^\w[\w.:/@[\]-]{0,199}$/, 'must be a model\'s name, such as "opus" or "sonnet"')
    .default("opus")
    .describe('The model that Claude Code asks for: an alias such as "opus" or "sonnet", or a full name.'),
  stacks: z
    .array(z.enum(STACK_NAMES, `must be among ${STACK_NAMES.join(", ")}`))
    .optional()
    .describe(`Any of ${STACK_NAMES.join(", ")}. Left out: guessed from the checkout when the box is made.`),
  packages: z
    .array(packageNameSchema)
    .default([])
    .describe("More Debian packages. A new box has them in its image, and one that exists gets them by apt."),
  project: projectSchema.prefault({}),
  harness: harnessSettingsSchema.prefault({}).describe("How the agent works. This is advice to it, and not a wall."),
});

export type Settings = z.output<typeof settingsSchema>;
