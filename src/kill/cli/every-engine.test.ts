import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { resolveHome } from "../../config/home.ts";
import { engineRecords, rememberEngine } from "../control/known-engines.ts";
import { everyEngine } from "./every-engine.ts";

function newMachine() {
  const folder = mkdtempSync(`${tmpdir()}/engines-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const env = { WALLEDBOX_HOME: folder, DOCKER_CONFIG: folder, DOCKER_HOST: `unix://${folder}/own.sock` };
  return { folder, env, home: resolveHome(env) };
}

test("an engine is reached by its address once its Docker context leads elsewhere", async () => {
  const { folder, env, home } = newMachine();
  const context = `${folder}/contexts/meta/${createHash("sha256").update("far").digest("hex")}`;
  mkdirSync(context, { recursive: true });
  const pointAt = (Host) => writeFileSync(`${context}/meta.json`, JSON.stringify({ Endpoints: { docker: { Host } } }));
  const [host, variables] = ["ssh://far.test", { DOCKER_CONFIG: folder, DOCKER_CONTEXT: "far" }];
  rememberEngine(home, { name: "Docker", endpoint: { host, variables } });
  const used = async () => (await everyEngine(home, env)).engines[0].variables;
  pointAt(host);
  expect(await used()).toEqual(variables);
  pointAt("ssh://other.test");
  expect(await used()).toMatchObject({ DOCKER_HOST: host, DOCKER_CONTEXT: "" });
});

test("a cluster that is only in kubernetes.toml is given with the kubeconfig that leads to it", async () => {
  const { env, home } = newMachine();
  writeFileSync(home.clusterSettings, '[clusters."kube://default/boxes"]\nregistry = "registry.test"\n');
  const { engines } = await everyEngine(home, { ...env, KUBECONFIG: "/one" });
  expect(engines[0]).toEqual({ host: "kube://default/boxes", variables: { KUBECONFIG: "/one" } });
});

test("a damaged record of an engine is a problem for every kill, until a start writes it again", async () => {
  const { env, home } = newMachine();
  const far = { name: "Docker", endpoint: { host: "ssh://far.test" } };
  rememberEngine(home, far);
  const [record] = engineRecords(home);
  writeFileSync(record, "");
  for (const _kill of [1, 2])
    expect((await everyEngine(home, env)).problems).toEqual([expect.stringContaining(record)]);
  rememberEngine(home, far);
  expect(await everyEngine(home, env)).toMatchObject({
    problems: [],
    engines: [far.endpoint, { host: env.DOCKER_HOST }],
  });
});
