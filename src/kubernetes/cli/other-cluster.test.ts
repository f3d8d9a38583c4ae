// `kubectl` is a script here, and a kubeconfig holds only its server's address.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveHome } from "../../config/home.ts";
import { defineKnownEngines } from "../../fleet/cli/engines.ts";
import { recordedVariables } from "../../kill/control/known-engines.ts";
import { clusterOn } from "./open-cluster.ts";
import { openPodHost } from "./pod-host.ts";

const host = "kube://default/boxes";
const KUBECTL = `#!/bin/sh
case "$*" in
  *"config view"*) cat "$KUBECONFIG" ;;
  *) echo '{"items": []}' ;;
esac
`;

test("a second cluster cannot take the address of one that is on record", { timeout: 60_000 }, async () => {
  const folder = mkdtempSync(`${tmpdir()}/clusters-`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(`${folder}/kubectl`, KUBECTL, { mode: 0o755 });
  for (const [name, server] of Object.entries({ one: "one", copy: "one", two: "two" }))
    writeFileSync(`${folder}/${name}`, `https://${server}.test`);
  vi.stubEnv("WALLEDBOX_HOME", folder).stubEnv("PATH", `${folder}:/usr/bin:/bin`);
  const home = resolveHome(process.env);
  const recorded = () => recordedVariables(home, host).KUBECONFIG;
  function add(kubeconfig) {
    vi.stubEnv("KUBECONFIG", `${folder}/${kubeconfig}`);
    const command = new Command();
    defineKnownEngines(command);
    return command.parseAsync(["add", host], { from: "user" });
  }

  await add("one");
  const refusal = "already means the cluster at https://one.test";
  await expect(add("two")).rejects.toThrow(refusal);
  await expect(openPodHost(home, clusterOn(host), { name: "shop", source: "" })).rejects.toThrow(refusal);
  expect(recorded()).toBe(`${folder}/one`);

  await add("copy");
  expect(recorded()).toBe(`${folder}/copy`);
  rmSync(`${folder}/copy`);
  await add("two");
  expect(recorded()).toBe(`${folder}/two`);
});
