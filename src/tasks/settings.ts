import * as z from "zod";
import { entryOrNoneSchema } from "../agents/entry.ts";
import { between } from "../sessions/settings.ts";
import { isTimeZone, parseHours } from "./hours.ts";

export const USUAL_CRITIC_ROUNDS = 2;
export const USUAL_LABEL_BUDGET_USD = 10;

const whole = (least: number, most: number) => between(least, most).int("must be a whole number");

/** `[tasks]` in box.toml. */
export const taskSettingsSchema = z.strictObject({
  parallel: whole(1, 32).default(1).describe("How many tasks run at once. Fewer run if the box's memory is small."),
  check: z
    .string()
    .max(10_000)
    .optional()
    .describe(
      'The command that must pass before a task counts as done, unless the task has its own. If unset, it is guessed from the repository. "" means no check.',
    ),
  max_checks: whole(1, 20).default(3).describe("A task fails once its check has failed this many times."),
  check_minutes: between(0.05, 1440).default(60).describe("A check that takes longer than this has failed."),
  critic: entryOrNoneSchema
    .optional()
    .describe(
      'The agent that reviews each task once its check has passed, as AGENT or AGENT:MODEL, such as "claude:sonnet". If unset, tasks have no critic.',
    ),
  critic_rounds: whole(0, 10)
    .optional()
    .describe(
      `How often a critic may send a task back to its author, which is ${USUAL_CRITIC_ROUNDS} if unset. With 0, it only gives you its verdict.`,
    ),
  hours: z
    .string()
    .max(500)
    .refine(
      (text) => parseHours(text) !== undefined,
      'must be times, days, or days and then times, such as "22:00-07:00" or "Mon-Fri 09:00-18:00; Sat-Sun"',
    )
    .default("")
    .describe('When tasks may run, such as "22:00-07:00" or "Mon-Fri 09:00-18:00". Leave empty for any time.'),
  time_zone: z
    .string()
    .refine(isTimeZone, 'must be the name of a time zone, such as "Europe/Berlin"')
    .default("UTC")
    .describe('The time zone of `hours`, such as "Europe/Berlin".'),
  label_budget_usd: between(0.01, 1e6)
    .optional()
    .describe(
      `The budget of a task that a label on GitHub queues, in US dollars. It is ${USUAL_LABEL_BUDGET_USD} if unset.`,
    ),
  github_poll_seconds: between(1, 3600).default(60).describe("How often GitHub is asked for news of tasks."),
});

/** The containers' Node may know fewer zones than the owner's, and that must not make the box's walls unreadable. */
export const installedTaskSettingsSchema = taskSettingsSchema.extend({ time_zone: z.string().default("UTC") });
