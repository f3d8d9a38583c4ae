import * as z from "zod";

const MAX_CATEGORIES = 30;

const categoriesSchema = z
  .record(
    z
      .string()
      .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "must be named with small letters, digits and hyphens")
      // On a file system that ignores case, memory.md is the index.
      .refine((name) => name !== "memory", 'cannot be named "memory"'),
    z.enum(["semantic", "procedural", "episodic"]),
  )
  .refine((categories) => Object.keys(categories).length <= MAX_CATEGORIES, `has over ${MAX_CATEGORIES} categories`);

/** `[harness]` in box.toml, and in harness.toml where there is no box. */
export const harnessSettingsSchema = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether the agent gets the invariants, roles and memory at all."),
  folder: z
    .string()
    .default("")
    .describe("A folder with another invariants.txt, and any of roles.json and agents/. Empty for the built-in one."),
  invariants: z.string().default("").describe("A file of invariants to use in place of the folder's."),
  extra_invariants: z.array(z.string().min(1)).default([]).describe("Files of invariants to add."),
  consent: z
    .enum(["ask", "standing"])
    .optional()
    .describe(
      '"standing", the default in a box, takes the task as consent. "ask" asks before each edit, write, commit ' +
        "and push, which an unattended session takes as a refusal.",
    ),
  review: z.boolean().default(true).describe("Whether a push or a new pull request needs the critic's approval."),
  draw_every: z
    .int()
    .min(0)
    .default(8)
    .describe("Draw an invariant after this many tool rounds, as well as on each prompt. 0 for prompts only."),
  repeat_limit: z
    .int()
    .min(0)
    .default(4)
    .describe("Interrupt a call after it gave the same result this many times in a row. 0 for never."),
  memory: categoriesSchema
    .default({ "about-me": "semantic", "dev-principles": "procedural", "research-log": "episodic" })
    .describe('The categories of memory, each "semantic", "procedural" or "episodic".'),
});

export type HarnessSettings = z.output<typeof harnessSettingsSchema>;

/** A box's harness. `files` holds only the owner's, so that an upgrade brings the new built-in ones. */
export const installedHarnessSchema = z.object({
  settings: harnessSettingsSchema,
  files: z.record(z.string(), z.string()),
  extraInvariants: z.array(z.string()),
});

export type InstalledHarness = z.output<typeof installedHarnessSchema>;
