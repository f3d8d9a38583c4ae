import * as z from "zod";
import { harnessSettingsSchema } from "../messages/harness-settings.ts";
import { formatSchema } from "../walls/schema.ts";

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
  packages: z
    .array(packageNameSchema)
    .default([])
    .describe("Debian packages to build into the image. For a box that exists, run `walledbox rebuild`."),
  harness: harnessSettingsSchema.prefault({}).describe("How the agent works. This is advice to it, and not a wall."),
});

export type Settings = z.output<typeof settingsSchema>;
