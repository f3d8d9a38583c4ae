import pRetry, { type Options } from "p-retry";
import * as z from "zod";
import type { ContainerSpec } from "../box/container-spec.ts";
import { LABELS } from "../box/names.ts";
import { readLines, tryParseJson } from "../lib/lines.ts";
import { waitUntil } from "../lib/wait.ts";
import { type Api, get } from "./api.ts";
import { openContainer } from "./container.ts";
import { adaptForPodman } from "./podman/create.ts";
import { withSelinuxLabel } from "./selinux.ts";
import { fingerprintSpec, translateSpec } from "./spec-json.ts";

const listedSchema = z.array(
  z.object({
    Id: z.string(),
    Names: z.array(z.string()),
    State: z.string(),
    Command: z.string().default(""),
    Labels: z.record(z.string(), z.string()),
  }),
);

/** Containers, running or not, that have all of these labels (`key` or `key=value`). */
export async function listContainers(api: Api, ...labels: string[]) {
  const query = { all: true, filters: JSON.stringify({ label: labels }) };
  const listed = await get(api, "/containers/json", listedSchema, query);
  return listed.map(({ Id, Names, State, Command, Labels }) => ({
    id: Id,
    names: Names.map((name) => name.replace(/^\//, "")),
    status: State,
    command: Command,
    labels: Labels,
  }));
}

/** Docker fills an empty volume from the image, and of two containers that both find it empty, one can fail. */
const AFTER_LOST_RACE: Options = {
  retries: 3,
  minTimeout: 100,
  shouldRetry: ({ error }) => /\/volumes\/.*file exists/.test(error.message),
};

/** Creates the container, or adopts the one that has its name. */
export async function createContainer(api: Api, spec: ContainerSpec): Promise<void> {
  const labelled = withSelinuxLabel(translateSpec(spec));
  const { name, ...config } = api.name === "Podman" ? await adaptForPodman(api, labelled) : labelled;
  const body = { ...config, Labels: { ...config.Labels, [LABELS.spec]: fingerprintSpec(spec) } };
  // The engine takes a name before its container can be seen, and a client that died may have left it midway.
  const create = (allow: number[]) =>
    pRetry(() => api.call("POST", "/containers/create", { query: { name }, json: body, allow }), AFTER_LOST_RACE);
  const exists = async () => (await create([409])).status !== 409 || (await openContainer(api, name).state());
  if (!(await waitUntil(exists, { withinMs: 60_000, everyMs: 100 }))) await create([]);
}

/** Makes a helper's container match its spec. One that differs is made again, so never use this for the box. */
export async function ensureHelper(api: Api, spec: ContainerSpec): Promise<void> {
  const existing = await openContainer(api, spec.name).state();
  if (existing?.labels[LABELS.spec] === fingerprintSpec(spec)) return;
  if (existing) {
    await openContainer(api, existing.id).stop();
    await openContainer(api, existing.id).remove();
  }
  await createContainer(api, spec);
}

const eventSchema = z.object({ Action: z.string(), Actor: z.object({ Attributes: z.record(z.string(), z.string()) }) });

type ContainerEvent = { action: string; labels: Record<string, string> };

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
