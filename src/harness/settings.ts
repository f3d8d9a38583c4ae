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
  enabled: z
    .boolean()
    .default(true)
    .describe("Whether the agent gets the harness: its working rules (invariants), roles and memory."),
  folder: z
    .string()
    .default("")
    .describe(
      "A folder with your own invariants.txt, and optionally roles.json and agents/. Leave empty for the built-in harness.",
    ),
  invariants: z.string().default("").describe("A file of invariants to use in place of the folder's."),
  extra_invariants: z
    .array(z.string().min(1))
    .default([])
    .describe("Files with more invariants to add to the main ones."),
  consent: z
    .enum(["ask", "standing"])
    .optional()
    .describe(
      '"standing", the default in a box, treats the task as permission to act. "ask" asks before each edit, write, commit ' +
        "and push, and in an unattended session the answer is always no.",
    ),
  review: z
    .boolean()
    .default(true)
    .describe(
      "Whether a push or a new pull request must first be approved by the critic, a second agent that reviews the change.",
    ),
  draw_every: z
    .int()
    .min(0)
    .default(8)
    .describe(
      "Remind the agent of one invariant on each prompt, and after this many rounds of tool calls. 0 means on prompts only.",
    ),
  repeat_limit: z
    .int()
    .min(0)
    .default(4)
    .describe("Interrupt the agent when a tool call gives the same result this many times in a row. 0 turns this off."),
  memory: categoriesSchema
    .default({ "about-me": "semantic", "dev-principles": "procedural", "research-log": "episodic" })
    .describe(
      'The categories of memory, each "semantic" (stable facts), "procedural" (how to work) or "episodic" (a dated log).',
    ),
});

export type HarnessSettings = z.output<typeof harnessSettingsSchema>;

/** A box's harness. `files` holds only the owner's, so that an upgrade brings the new built-in ones. */
export const installedHarnessSchema = z.object({
  settings: harnessSettingsSchema,
  files: z.record(z.string(), z.string()),
  extraInvariants: z.array(z.string()),
});

export type InstalledHarness = z.output<typeof installedHarnessSchema>;
