import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { DELIVERIES_FILE, type DeliveryEvent, deliveryRecord } from "../../forges/delivery-event.ts";
import type { Alert } from "../../journal/alerts.ts";
import { quotedLine } from "../../lib/plain-text.ts";

/** Gives what the gate has recorded since the last call. `readUntil` is where a warden before this one left off. */
export function deliveryReader(logFolder: string): (readUntil: string) => DeliveryEvent[] {
  const path = join(logFolder, DELIVERIES_FILE);
  let place: { inode: number; offset: number } | undefined;
  return (readUntil) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    const known = place?.inode === stats.ino && place.offset <= stats.size ? place.offset : undefined;
    if (known === stats.size) return [];
    const start = known ?? 0;
    const bytes = Buffer.alloc(stats.size - start);
    const file = openSync(path, "r");
    try {
      readSync(file, bytes, 0, bytes.length, start);
    } finally {
      closeSync(file);
    }
    const wholeBytes = bytes.lastIndexOf("\n") + 1;
    place = { inode: stats.ino, offset: start + wholeBytes };
    const text = bytes.toString("utf8", 0, wholeBytes);
    if (known !== undefined) return deliveryRecord.parseKnownLines(text);
    const earlier = existsSync(`${path}.1`) ? readFileSync(`${path}.1`, "utf8") : "";
    return deliveryRecord.parseKnownLines(`${earlier}\n${text}`).filter(({ time }) => time > readUntil);
  };
}

const opensPullRequest = (event: DeliveryEvent) => event.type === "pull-request" && event.action === "open";

/** Whether work reached GitHub: commits on a branch, a merge, or a new pull request. */
export function isDelivery(event: DeliveryEvent): boolean {
  if (event.type !== "push") return event.outcome === "done" && (opensPullRequest(event) || event.action === "merge");
  return event.refs.some(
    ({ ref, to, outcome }) => outcome === "done" && ref.startsWith("refs/heads/") && /[^0]/.test(to),
  );
}

/** GitHub tells the owner nothing of a pull request that was opened with their own token. */
export function pullRequestAlert(event: DeliveryEvent): Omit<Alert, "since"> | undefined {
  if (event.type === "push" || !opensPullRequest(event) || !["done", "unknown"].includes(event.outcome))
    return undefined;
  const url = event.url?.match(/^https:\/\/github\.com\/[\w.-]+\/[\w.-]+\/pull\/\d+$/)?.[0];
  const title = quotedLine(event.title ?? "", 120);
  return {
    cause: `pull-request:${url ?? event.time}`,
    text: `The agent ${event.outcome === "done" ? "opened" : "may have opened"} the pull request ${title}.`,
    next: `Review it at ${url ?? `https://github.com/${event.repository}/pulls`}`,
  };
}
