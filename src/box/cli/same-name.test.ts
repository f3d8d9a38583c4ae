// The current engine is a stand-in that has one stopped box. The other one is only on record, and is never asked.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { note, say } from "../../cli/output.ts";
import { resolveHome } from "../../config/home.ts";
import { rememberBox } from "../../fleet/last-seen.ts";
import { rememberEngine } from "../../kill/control/known-engines.ts";
import { withdrawPermit } from "../../kill/control/permit.ts";
import { makeLabels } from "../names.ts";
import { findBox } from "./open-box.ts";
import { define } from "./upgrade.ts";

vi.mock("../../cli/output.ts");

const FAR = "kube://far/boxes";

async function machineWithTwoShops() {
  const folder = mkdtempSync(`${tmpdir()}/engines-`);
  const volumes = { Volumes: [{ Name: "shop", Labels: makeLabels("workspace", "shop") }] };
  const server = createServer(({ url }, response) => {
    response.writeHead(200, { server: "Docker/28.0.0 (linux)", "api-version": "1.47" });
    response.end(JSON.stringify(url.includes("/volumes") ? volumes : []));
  });
  await once(server.listen(`${folder}/engine.sock`), "listening");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const current = `unix://${folder}/engine.sock`;
  vi.stubEnv("WALLEDBOX_HOME", folder).stubEnv("DOCKER_HOST", current).stubEnv("WALLEDBOX_ENGINE", "");
  const home = resolveHome(process.env);
  for (const host of [current, FAR]) {
    rememberEngine(home, { name: "Docker", endpoint: { host } });
    rememberBox(home, host, { name: "shop", source: "" });
  }
  return { home, current };
}

test("a command warns once that another engine has a box of the same name", async () => {
  const { current } = await machineWithTwoShops();
  for (const _look of [1, 2]) expect((await findBox({ box: "shop" })).engine.endpoint.host).toBe(current);
  expect(note).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(`"shop" was also seen on ${FAR}`));
});

test("upgrade names the boxes on other engines, with the command that upgrades each", async () => {
  const { home } = await machineWithTwoShops();
  // So that it prunes nothing.
  withdrawPermit(home);
  const command = new Command();
  define(command);
  await command.parseAsync(["--boxes-only"], { from: "user" });
  expect(say.mock.calls.flat().slice(1)).toEqual([
    'The box "shop" will use it when it next starts.',
    `The box "shop" on ${FAR} was not upgraded. To upgrade it, run \`WALLEDBOX_ENGINE=${FAR} walledbox start --box shop\`.`,
  ]);
});
