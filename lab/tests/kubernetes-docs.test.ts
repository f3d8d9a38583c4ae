// The examples of the pages about clusters. The first makes the namespace and the box that the second uses.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { afterAll } from "vitest";
import { makeLabels, partName } from "../../src/box/names.ts";
import { clusterSettings, NODES } from "../cluster/layout.ts";
import { writeFiles } from "../git.ts";
import { MODEL_KEY } from "../settings.ts";
import { bash } from "../support/agent.ts";
import { engine } from "../support/backups.ts";
import { cluster, kubectl, newHome, newNamespace } from "../support/cluster.ts";
import { ownerShell, testPage } from "../support/examples.ts";
import { newShop } from "../support/examples-shop.ts";
import { hosts } from "../support/hosts.ts";
import { lab } from "../support/lab.ts";
import { DOCKER, succeeds } from "../support/run.ts";

const { name: namespace, address } = newNamespace();
const home = newHome([]);
const shop = newShop({}, { WALLEDBOX_HOME: home });
const label = (change) => succeeds(kubectl(["label", "--overwrite", "node", NODES[0].name, change]));

/** With only the rights that the administrator gave to alice. */
function kubeconfigOfAlice() {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
  config.users[0].user.as = "alice";
  writeFiles(shop.home, { kubeconfig: JSON.stringify(config) });
  return join(shop.home, "kubeconfig");
}

afterAll(async () => {
  await kubectl(["delete", `--filename=${shop.checkout}/walledbox.yaml`, "--ignore-not-found", "--wait=false"]);
  await label("pool-");
  await hosts.model.reset();
});

testPage("docs/kubernetes.md", async (page) => {
  shop.enter(page, { KUBECONFIG: kubeconfigOfAlice() });
  page.standIn("kube://dev/boxes", address);
  page.fill["kube://CONTEXT/NAMESPACE"] = address;
  const [shown] = Object.values(parse(page.file("[clusters")).clusters);
  const { storage_size: _, ...labSettings } = clusterSettings(lab.caFile);
  writeFileSync(join(home, "kubernetes.toml"), stringify({ clusters: { [address]: { ...shown, ...labSettings } } }));
  await label("pool=walledbox");

  await page.type("walledbox engine manifests");
  await page.type("kubectl apply", { shell: ownerShell(shop.checkout) });
  await page.type("walledbox doctor");
  await page.type("walledbox login", { input: MODEL_KEY });
  await page.type("walledbox start --on kube://dev");
  await page.typeRest();
});

testPage("docs/fleet.md", async (page) => {
  // A second machine, which knows no engine yet. Its ssh leads to the lab's engine, until that machine "sleeps".
  const ssh = `#!/bin/sh
[ ! -e ~/asleep ] || exec cat 3>&1 >/dev/null
exec ${DOCKER} --host ${lab.variables.DOCKER_HOST} system dial-stdio\n`;
  writeFiles(shop.home, { "bin/ssh": ssh });
  shop.enter(page, { WALLEDBOX_HOME: newHome([]), KUBECONFIG: kubeconfigOfAlice() });
  page.shell.env.PATH = `${shop.home}/bin:${page.shell.env.PATH}`;
  page.standIn("kube://prod/agents", address);
  page.rename[namespace] = "agents";
  const steps = [bash("git commit --allow-empty -m Fix && walledbox done Fixed."), { text: "Done." }];
  await hosts.model.play({ match: "Fix the login page", steps });

  await page.typeUntil("walledbox kill");
  await page.sh("walledbox task wait t1 --box shop");

  // A box that has only a volume is a stopped one.
  const volume = partName("wiki", "workspace");
  await engine.volumes.create(volume, makeLabels("workspace", "wiki"));
  await page
    .sh("walledbox engine add ssh://you@build.test && touch ~/asleep")
    .finally(() => engine.volumes.remove(volume));
  await page.type("walledbox list");
  await page.sh("walledbox engine forget ssh://you@build.test");

  await page.type("walledbox login model", { input: MODEL_KEY });
  await page.type("walledbox login status");
  await page.type("walledbox logout");
  await page.type("walledbox sleep --box");
  await page.type("walledbox sleep --all");
  await page.typeRest();
  await page.sh("walledbox release");
});
