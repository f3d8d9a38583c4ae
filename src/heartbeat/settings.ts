import * as z from "zod";
import { githubRepository } from "../policy/repository.ts";

function isWebhook(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.hash;
}

export const alertsSchema = z.strictObject({
  heartbeat: z
    .boolean()
    .default(true)
    .describe(
      "Report the box's state to refs/walledbox/ in its GitHub repository, so that a workflow can alert you if the reports stop. See `walledbox heartbeat`.",
    ),
  webhook: z
    .string()
    .refine(isWebhook, "must be an http:// or https:// address with no user name or fragment")
    .optional()
    .describe("The URL of an ntfy topic or a Slack webhook that receives each alert. The box can read this address."),
  webhook_format: z
    .enum(["ntfy", "slack"], 'must be "ntfy" or "slack"')
    .optional()
    .describe(
      '"ntfy" posts plain text, and "slack" posts JSON. If unset, "slack" for hooks.slack.com and "ntfy" otherwise.',
    ),
});

export type AlertWalls = z.output<typeof alertsSchema>;

/** The repository that gets this box's beats, if any does. */
export function beatRepository(walls: { alerts: AlertWalls; repository: { url: string } }): string | undefined {
  return walls.alerts.heartbeat ? githubRepository(walls.repository.url) : undefined;
}
