import type { UpstreamRequest } from "../../gate/route.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import type { AlertWalls } from "../settings.ts";

// ntfy turns a message of over 4,096 bytes into an attachment.
const MAX_TEXT_LENGTH = 800;
const MAX_NEXT_LENGTH = 400;
const SLACK_HEADERS = { "content-type": "application/json" };
const NTFY_HEADERS = { "content-type": "text/plain; charset=utf-8", title: "walledbox" };

/** Slack reads mentions, such as <!channel>, and links with a false face between angle brackets. */
const slackText = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** An alert can quote the agent, so it goes only in the body, on one line, where it cannot pass for the next step. */
export function webhookRequest(
  { webhook, webhook_format }: AlertWalls,
  box: string,
  alert: { text: string; next: string },
): UpstreamRequest | undefined {
  if (webhook === undefined) return undefined;
  const url = new URL(webhook);
  const line = (text: string, length: number) => shortened(plainLine(text.replace(/\s+/g, " ")), length);
  const text = `[${box}] ${line(alert.text, MAX_TEXT_LENGTH)}\n${line(alert.next, MAX_NEXT_LENGTH)}`;
  const isSlack = webhook_format ? webhook_format === "slack" : url.hostname === "hooks.slack.com";
  const forSlack = { text: slackText(text), mrkdwn: false, unfurl_links: false, unfurl_media: false };
  return {
    origin: new URL(url.origin),
    namedByOwner: true,
    method: "POST",
    target: `${url.pathname}${url.search}`,
    headers: { "user-agent": "walledbox", ...(isSlack ? SLACK_HEADERS : NTFY_HEADERS) },
    body: Buffer.from(isSlack ? JSON.stringify(forSlack) : text),
  };
}
