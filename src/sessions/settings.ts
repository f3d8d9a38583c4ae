import * as z from "zod";

export const between = (least: number, most: number) =>
  z.number().min(least, `must be at least ${least}`).max(most, `must be at most ${most}`);

export const sessionsSchema = z.strictObject({
  rest_seconds: between(0.1, 86_400).default(5).describe("The pause between one session and the next."),
  back_off_seconds: between(0.1, 3600)
    .default(30)
    .describe(
      "The initial wait when the model is busy, or when a session makes no commits and sends nothing to GitHub. It doubles each time.",
    ),
  max_silence_minutes: between(0.05, 1440)
    .default(30)
    .describe(
      "A session with no output for this long is ended. Set it higher than the run time of your slowest command.",
    ),
  max_hours: between(0.001, 168).default(6).describe("A session is ended after this long, and a fresh one begins."),
});

export type SessionWalls = z.output<typeof sessionsSchema>;
