import { say, sayJson, sayTable } from "../../cli/output.ts";
import { loginCommand } from "../../providers/provider.ts";
import { type StoredLogins, storedLoginsSchema } from "../protocol.ts";
import { listLogins as listStored } from "../stored-logins.ts";
import { readClusterLogins } from "./cluster-logins.ts";
import { hasHadLogin, runLoginJob } from "./login-job.ts";
import { loginRoute, preparePlace } from "./login-place.ts";
import { findLoginTarget, type LoginOptions, openLoginHost } from "./login-target.ts";

const KINDS = { "api-key": "API key", subscription: "subscription", "no-key": "no key" };

function describe({ name, kind, url, formats }: StoredLogins["providers"][number]): string {
  if (!kind) return `cannot be read; run: ${loginCommand(name)}`;
  return url ? `${KINDS[kind]}, for ${url} (${formats.join(", ")})` : KINDS[kind];
}

async function readLogins(options: LoginOptions): Promise<StoredLogins> {
  const target = findLoginTarget(options);
  const { cluster } = await target;
  if (cluster) return listStored(await readClusterLogins(cluster));
  const host = await openLoginHost(options, { evenIfKilled: true, target });
  if (!(await hasHadLogin(host.engine))) return { providers: [], github: [], git: [] };
  const place = await preparePlace(host, await loginRoute(host, options));
  return runLoginJob(host.engine, place, { action: "list" }, storedLoginsSchema);
}

export async function listLogins(options: LoginOptions): Promise<void> {
  const logins = await readLogins(options);
  if (options.json) return sayJson(logins);
  const rows = [
    ...logins.providers.map((each) => [each.name, describe(each)]),
    ...logins.github.map((repository) => ["GitHub", repository]),
    ...logins.git.map((repository) => ["Git host", repository]),
  ];
  if (rows.length > 0) sayTable(rows);
  else say("No login is stored. To store one, run: walledbox login model");
}
