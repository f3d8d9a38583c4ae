// A box's own Docker daemon: what works in it, and that the walls hold its containers too.
import { afterAll, beforeAll, expect, test } from "vitest";
import { readKernelCaps } from "../../src/engine/kernel-caps.ts";
import { bash } from "../support/agent.ts";
import { engine, reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { bundleTestcontainers, publishPostgres, TO_REGISTRY } from "../support/containers.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, run, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const GIB = 1024 ** 3;

const FILES = {
  Dockerfile: `FROM postgres
    RUN curl -fsS http://web.test/ >/page && rm /usr/bin/touch && rm -r /usr/share/postgresql && mkdir /usr/share/postgresql`,
  "compose.yaml": `services:
  db:
    image: postgres
    restart: unless-stopped
    environment: { POSTGRES_PASSWORD: made-up }
    volumes: ["./data:/var/lib/postgresql/data"]
    healthcheck: { test: pg_isready -h localhost, interval: 1s, retries: 120 }`,
  ".gitignore": "data\n",
};

let box: LabBox;
let repo = "";
const sh = (line, options = {}) => succeeds(box.sh(`set -eo pipefail; ${line}`, options));
const sql = (query) => sh(`docker compose exec -T db psql -U postgres -Atc "${query}"`);
const sidecar = () => engine.box(box.name).sidecar;

beforeAll(async () => {
  repo = sampleRepository(FILES);
  const walls = { limits: { cpus: 2, memory: "2 GiB", processes: 1000 }, network: TO_REGISTRY };
  [box] = await Promise.all([startBox({ repo, walls }), publishPostgres()]);
});
afterAll(() => box.destroy());

test("a box has no Docker until its owner allows it, and then the two containers share its caps", async () => {
  expect((await box.sh("command -v docker")).code).toBe(1);
  expect(await sidecar().state()).toBeUndefined();

  const said = await succeeds(box.cli(["config", "set", "containers.enabled", "true", "--yes"]));
  expect(said).toMatch(/LOOSER +The box may run containers/);
  const half = { cpus: 1, memoryBytes: GIB, processes: 500 };
  for (const part of [engine.box(box.name), sidecar()])
    expect(readKernelCaps("/sys/fs/cgroup", (await part.state()).id)).toEqual(half);
  expect(await reported(box, "status")).toMatchObject({ limits: half, containerLimits: half, alerts: [] });
});

test("the agent pulls, builds and runs, and all of that traffic goes through the gate", async () => {
  await hosts.nas.reset();
  const work = `docker build -t built . && docker run --rm -v "$PWD:/src" built bash -c 'cat /page >/src/page'
    git add page && git commit -m Page`;
  await hosts.model.play({ match: "Build it", steps: [bash(work), { text: "Built." }] });
  await succeeds(box.cli(["run", "Build it", "--once"]));
  expect(await sh("git show HEAD:page")).toContain("Hello from web.test");

  for (const flags of ["", "--privileged --network host"])
    expect(await sh(`docker run --rm ${flags} built curl -sS http://nas.test/`)).toContain("rule: private-address");
  expect(await hosts.nas.visits()).toEqual([]);
  const log = await succeeds(box.cli(["net", "--json"]));
  for (const host of ["registry-1.docker.io", "web.test", "nas.test"]) expect(log).toContain(host);
});

test("work in a folder that was mounted still reaches the owner", async () => {
  expect(await sh("stat -c %u /workspace/.git")).toBe("1");
  await succeeds(box.cli(["pull"], { cwd: repo }));
  expect(await succeeds(run("git", ["log", "--all", "--format=%s"], { cwd: repo }))).toContain("Page");
});

test("each way of naming a mount makes it writable, and nothing else changes its owner", async () => {
  const mounts = `-v /srv/new:/1 --volume=./a:/2:rw --mount type=bind,src=/tmp/closed/b,dst=/3 -v named:/4 -v /var/log:/5`;
  await sh(`cd /srv; mkdir a named; mkdir -m 700 /tmp/closed /tmp/closed/b
    docker run --rm ${mounts} postgres touch /1/x /2/x /3/x /4/x; ls new/x a/x /tmp/closed/b/x`);
  expect(await sh("stat -c %u /srv /srv/named /tmp /var/log | sort -u")).toBe("0");
  expect((await box.sh("docker run --rm -v /root/x:/x postgres ls")).stderr).toContain("cannot see /root/x");
});

test("a container gets its network sysctls, although its /proc is read-only", async () => {
  const settings = "/proc/sys/net/ipv4/ip_unprivileged_port_start /proc/sys/net/core/somaxconn";
  expect(await sh(`docker run --rm --sysctl net.core.somaxconn=777 postgres cat ${settings}`)).toBe("0\n777");
});

test("Testcontainers starts a database and reaches its port, and a privileged container can use the daemon", async () => {
  await sh("cat >/tmp/testcontainers.cjs", { input: await bundleTestcontainers() });
  const program = `const { GenericContainer, Wait } = require("/tmp/testcontainers.cjs");
    new GenericContainer("postgres").withEnvironment({ POSTGRES_PASSWORD: "made-up" }).withExposedPorts(5432)
      .withWaitStrategy(Wait.forLogMessage("ready to accept connections")).start().then(async (db) => {
        // PostgreSQL answers a request for TLS with one letter.
        const socket = require("net").connect(db.getMappedPort(5432), db.getHost());
        socket.write(Buffer.from("0000000804d2162f", "hex"));
        console.log(String(await require("events").once(socket, "data")));
        socket.destroy();
        await db.stop();
      });`;
  // The lab has no image of the reaper. It is a privileged container with the socket, as below.
  expect(await sh("TESTCONTAINERS_RYUK_DISABLED=true node -", { input: program })).toBe("N");
  const socket = "/var/run/docker.sock";
  const ping = `curl -sS --unix-socket ${socket} http://docker/_ping`;
  expect(await sh(`docker run --rm --privileged -v ${socket}:${socket} postgres ${ping}`)).toBe("OK");
});

test("a container cannot use more memory than the sidecar's share, and its files count as the box's", async () => {
  const fill = await box.wreck(
    `docker run --rm --shm-size 3g postgres bash -c 'printf -v text %1500000000s; echo survived'`,
  );
  expect([fill.code, fill.stdout]).toEqual([137, ""]);
  await waitFor("the note", async () => (await succeeds(box.cli(["logs"]))).includes("containers ran out of memory"));

  const used = async () => (await reported(box, "storage")).usedBytes;
  const before = await used();
  await sh("docker run --name filler postgres curl -fsS -o /big http://web.test/big/64");
  expect((await used()) - before).toBeGreaterThan(60 * 1024 ** 2);
  await sh("docker rm filler");
});

test("a snapshot pauses the containers and holds their images and data, and a restore brings them back", async () => {
  await sh("docker compose up --wait");
  await sql("create table kept as select 'before' as word");
  const since = new Date().toISOString();
  const { id } = await reported(box, "snapshot");
  const filters = ["--filter=event=pause", `--filter=container=${box.container("sidecar")}`];
  const window = [`--since=${since}`, `--until=${new Date().toISOString()}`];
  expect(await succeeds(docker(["events", ...window, ...filters, "--format={{.Action}}"]))).toBe("pause");

  await sql("update kept set word = 'after'");
  await sh("docker rmi built");
  await succeeds(box.cli(["restore", id, "--yes"]));
  expect(await waitFor("the database", () => sql("select word from kept"))).toBe("before");
  // What a layer deleted stays deleted.
  const look = "cat /page; [ ! -e /usr/bin/touch ] && ls /usr/share/postgresql";
  expect(await sh(`docker run --rm built bash -c '${look}'`)).toMatch(/^<!DOCTYPE.*<\/h1>$/);
});

test("the first bound secret restarts the sidecar, and `secret set` returns only once Docker is back", async () => {
  const { startedAt } = await sidecar().state();
  await succeeds(box.cli(["secret", "set", "TOKEN", "--host", "web.test"], { input: "made-up-token" }));
  await sh("docker version");
  expect((await sidecar().state()).startedAt).not.toBe(startedAt);
});

test("`check --quick` notices a sidecar that has lost a cap", async () => {
  await succeeds(box.cli(["check", "--quick"]));
  await succeeds(docker(["update", "--pids-limit=400", box.container("sidecar")]));
  const { code, stdout } = await box.cli(["check", "--quick"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("the process cap is 400, not 500")]);
  await succeeds(docker(["update", "--pids-limit=500", box.container("sidecar")]));
});

test("`kill` and `stop` end the containers, and those with a restart policy return with the box", async () => {
  await succeeds(walledbox(["kill"]));
  expect(await sidecar().isRunning()).toBe(false);
  await succeeds(walledbox(["release"]));
  await succeeds(box.cli(["start"]));
  expect(await waitFor("the database", () => sql("select word from kept"))).toBe("before");
  await succeeds(box.cli(["stop"]));
  expect(await sidecar().isRunning()).toBe(false);
});

test("a sidecar that cannot start leaves a usable box and says why, and turning containers off removes it", async () => {
  const data = "/var/lib/walledbox/containers/data";
  const onVolume = ["run", "--rm", "--network=none", `--volume=${box.container("var")}:/var`];
  const { imageName } = await engine.box(box.name).state();
  await succeeds(docker([...onVolume, imageName, "sh", "-c", `mv ${data} ${data}.old && touch ${data}`]));
  const { code, stderr } = await box.cli(["start"]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/The box cannot run containers.*points to a file/s)]);

  await succeeds(box.cli(["config", "set", "containers.enabled", "false", "--yes"]));
  expect(await sidecar().state()).toBeUndefined();
  expect(await sh("command -v docker || git log -1 --format=%s")).toBe("Page");
  expect(await reported(box, "status")).toMatchObject({ limits: { cpus: 2, memoryBytes: 2 * GIB }, alerts: [] });
});
