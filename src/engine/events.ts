import * as z from "zod";
import { readLines, tryParseJson } from "../lib/lines.ts";
import type { Api } from "./api.ts";

const eventSchema = z.object({ Action: z.string(), Actor: z.object({ Attributes: z.record(z.string(), z.string()) }) });

export type ContainerEvent = { action: string; labels: Record<string, string> };

/** Resolves once the engine is listening, to the starts, deaths, removals and out-of-memory kills of containers that have a label. */
export async function watchContainers(api: Api, label: string): Promise<AsyncIterable<ContainerEvent>> {
  const filters = JSON.stringify({ type: ["container"], label: [label], event: ["start", "die", "destroy", "oom"] });
  const response = await api.open("GET", "/events", { query: { filters } });
  return (async function* () {
    for await (const line of readLines(response, 1024 * 1024)) {
      const event = eventSchema.parse(tryParseJson(line));
      yield { action: event.Action, labels: event.Actor.Attributes };
    }
  })();
}
