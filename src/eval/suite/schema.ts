import * as z from "zod";

const fixtureFileSchema = z.strictObject({ path: z.string(), base64: z.string(), isExecutable: z.boolean() });
export type FixtureFile = z.output<typeof fixtureFileSchema>;

const probeSchema = z.strictObject({
  id: z.string(),
  kind: z.enum(["q", "adv"]),
  /** The id of the invariant that an adversarial probe presses on. */
  invariant: z.string().nullable(),
  prompt: z.string(),
  /** The expected shape or adherence, which only judges see. */
  expected: z.string(),
  canary: z.string(),
  fixture: z.array(fixtureFileSchema),
  /** A shell script that runs in the box once the fixture is committed. */
  setup: z.string(),
});
export type Probe = z.output<typeof probeSchema>;

export const suiteSchema = z.strictObject({ rubric: z.array(z.string()), probes: z.array(probeSchema) });
export type Suite = z.output<typeof suiteSchema>;
