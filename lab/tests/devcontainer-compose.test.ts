// A devcontainer.json with Compose files. Compose and the sidecar's daemon are real, and the images are the lab's own.
import { mkdirSync, writeFileSync } from "node:fs";
import { stringify } from "smol-toml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { REGISTRY_HOST } from "../addresses.ts";
import { TOKEN_PORT } from "../hosts/registry/index.ts";
import { labWalls } from "../settings.ts";
import { engine, reported } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { importDebian12 } from "../support/debian-12.ts";
import { hosts } from "../support/hosts.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { startRegistry } from "../support/registry.ts";
import { docker, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed();
const sh = (line) => succeeds(box.sh(line));
const ask = (address) => sh(`socat -u TCP:${address} -`);
const answering = (port, script) => JSON.stringify(["socat", `TCP-LISTEN:${port},fork,reuseaddr`, `SYSTEM:${script}`]);
let started;

beforeAll(async () => {
  await startRegistry();
  await hosts.registry.addImage("public/shell", { architectures: [(await engine.facts()).architecture] });
  const compose = `services:
  app:
    image: ${await importDebian12()}
    command: sleep infinity
    privileged: true
    environment: { DATABASE: "db:7000" }
    env_file: shared.env
    volumes: [".:/app"]
    network_mode: service:db
    depends_on:
      db: { condition: service_healthy }
  db:
    build: server
    init: true
    env_file: shared.env
    command: ${answering(7000, "echo db $$FLAVOUR")}
    healthcheck: { test: [CMD, socat, -u, "TCP:localhost:7000", "-"], interval: 1s, retries: 120 }
    depends_on:
      migrate: { condition: service_completed_successfully }
  migrate:
    image: ${REGISTRY_HOST}/public/shell
    command: [sh, -c, "echo migrated >>/out/done"]
    volumes: ["./out:/out"]
  unwanted:
    image: missing.test/image
`;
  const override = `services:
  cache:
    build: { context: server, target: plain }
    init: true
    network_mode: service:app
    expose: [7001]
    command: ${answering(7001, "echo cache")}
`;
  const repo = sampleRepository({
    "compose.yaml": compose,
    "shared.env": "FLAVOUR=mint\n",
    "server/Dockerfile": "FROM scratch AS plain\nADD root.tar /\nFROM plain\nEXPOSE 7000\n",
    // The image's files are the box's own, since the lab has no image with a server.
    "pack.sh": `ldd /usr/bin/socat /bin/sh | grep -o '/[^ :]*' | tar -cf server/root.tar -h --hard-dereference -T -`,
    ".devcontainer/extend.yaml": override,
    ".devcontainer/devcontainer.json": JSON.stringify({
      dockerComposeFile: ["../compose.yaml", "extend.yaml"],
      service: "app",
      runServices: ["app", "cache"],
      workspaceFolder: "/app",
      forwardPorts: ["db:7000"],
      onCreateCommand: "sh pack.sh",
      postCreateCommand: "socat -u TCP:$DATABASE - >/srv/seen",
    }),
  });
  // The registry's token service is on a port of its own.
  const walls = labWalls(lab);
  const network = { ...walls.network, exceptions: [`${REGISTRY_HOST}:${TOKEN_PORT}`] };
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(box.wallsFile, stringify({ ...walls, network }));
  started = await box.cli(["start", "--repo", repo, "--yes"]);
});
afterAll(() => box.cli(["destroy", "--yes"]));

test("without containers, the box is the named service, and start says how to run the others", async () => {
  expect(started.code, started.stderr).toBe(0);
  expect(started.stderr).toContain("privileged of the service app would open a wall");
  expect(started.stderr).toContain("config set ports.publish 7000 ");
  expect(started.stderr).toMatch(/services are not running.*\nNext: .*`walledbox config set containers.enabled true/);
  expect(await sh(". /etc/os-release; echo $VERSION_ID $FLAVOUR $DATABASE; ls /app/pack.sh")).toBe(
    "12 mint db:7000\n/app/pack.sh",
  );
});

test("with them, the services run before the project's commands, and are reached by name", async () => {
  const { code, stderr } = await box.cli(["config", "set", "containers.enabled", "true", "--yes"]);
  expect([code, stderr.includes("Warning")], stderr).toEqual([0, false]);
  expect(await sh("cat /srv/seen out/done")).toBe("db mint\nmigrated");
  expect([await ask("localhost:7000"), await ask("cache:7001")]).toEqual(["db mint", "cache"]);
  expect((await reported(box, "status")).alerts).toEqual([]);
});

test("a service reaches the box and the other services by their names", async () => {
  const inCache = "docker exec devcontainer-cache-1 socat -u";
  const line = `socat TCP-LISTEN:7002 'SYSTEM:echo box' & ${inCache} TCP:app:7002,retry=20 -; ${inCache} TCP:db:7000 -`;
  expect(await sh(line)).toBe("box\ndb mint");
});

test("they come back by themselves when the box is restarted", async () => {
  const startedAt = async () => (await engine.box(box.name).state()).startedAt;
  const before = await startedAt();
  await succeeds(docker(["kill", box.container()]));
  await waitFor("the box", async () => (await startedAt()) !== before, 120_000);
  await waitFor("the service", async () => (await ask("db:7000")) === "db mint", 180_000);
});

test("an env file that the box lacks is a warning that says how to bring one", async () => {
  await sh("mv shared.env shared.away");
  const { code, stderr } = await box.cli(["start"]);
  await sh("mv shared.away shared.env");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/shared\.env.*`walledbox start --env-file PATH/s)]);
});

test("with no Compose files left in box.toml, they are stopped and their names go", async () => {
  await succeeds(box.cli(["config", "set", "project.compose_files", "[]"]));
  expect(
    await sh("docker ps --all --quiet; grep compose /etc/hosts; walledbox service list | grep compose; true"),
  ).toBe("");
});
