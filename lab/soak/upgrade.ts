// The soak's box begins under the released version, and today's takes it over in the middle of a session.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { PRIVATE_WEB } from "../hosts/web/index.ts";
import { released } from "../released/install.ts";
import { labWalls, PROVIDER_LOGINS } from "../settings.ts";
import { logIn } from "../setup/cli.ts";
import { type LabBox, MARKER } from "../support/box.ts";
import { TO_REGISTRY } from "../support/containers.ts";
import { lab } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import type { Outage } from "./evidence.ts";
import type { Owner } from "./owner.ts";
import { PORT, playTask, RUN_TASK, reportedCommits, SECRET, START_DATABASE, START_GAME } from "./project.ts";
import { tell, until } from "./watch.ts";

export const STORAGE_BUDGET_MIB = 1024;

const asReleased = (box: LabBox, ...args: string[]) => succeeds(released(args, { env: box.env }));

export async function startReleased(box: LabBox, checkout: string): Promise<void> {
  const walls = {
    network: { ...labWalls(lab).network, ...TO_REGISTRY },
    limits: { cpus: 2, memory: "6 GiB" },
    storage: { budget: `${STORAGE_BUDGET_MIB} MiB` },
    ports: { publish: [`0.0.0.0:${PORT}`] },
    model: { daily_cap_usd: 100_000 },
    sessions: { rest_seconds: 0.1, back_off_seconds: 0.5 },
    backups: { mirror_every_minutes: 1, snapshot_every_hours: 1 },
  };
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(box.wallsFile, stringify(walls));
  await asReleased(box, "start", "--repo", checkout);
  await asReleased(box, "exec", "--", "bash", "-c", `touch ${MARKER} && ${START_GAME}`);
  await asReleased(box, "run", RUN_TASK);
}

/** Ends with a box that has all that the release lacked: a queue, a second agent, a secret and a database. */
export async function upgradeInMidRun({ box }: Owner): Promise<Outage> {
  // A session goes on for ten seconds after it has reported its commit.
  const count = Math.max((await reportedCommits()).length, 1);
  await until(box, "the release to be in a session", async () => (await reportedCommits()).length > count);
  tell("the box is upgraded");
  const from = new Date().toISOString();
  await succeeds(walledbox(["upgrade", "--boxes-only"]));
  await playTask(RUN_TASK);

  const { flags, key } = PROVIDER_LOGINS.openai;
  await logIn(lab.variables, ["model", ...flags], key);
  const settings = {
    stacks: [],
    project: { on_create: ["bash step.sh set-up"] },
    tasks: { parallel: 2, check: "bash step.sh check" },
  };
  writeFileSync(join(box.folder, "box.toml"), stringify(settings));
  await box.installWalls({ model: { providers: ["anthropic", "openai"] }, containers: { enabled: true } });
  await succeeds(box.cli(["secret", "set", SECRET, "--host", PRIVATE_WEB.host], { input: PRIVATE_WEB.token }));
  await succeeds(box.sh(START_DATABASE));
  return { from, to: new Date().toISOString() };
}
