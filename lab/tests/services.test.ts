import { afterAll, beforeAll, expect, test } from "vitest";
import { TOOL_PACKAGES } from "../settings.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const WITHIN_MS = 90_000;
const DATA = "/var/lib/postgresql/test";
const QUERY = "psql -h 127.0.0.1 -U postgres -Atc";
let box: LabBox;

beforeAll(async () => {
  box = await startBox({ settings: { packages: TOOL_PACKAGES }, walls: { limits: { memory: "512 MiB" } } });
});
afterAll(() => box.destroy());

const sh = (line: string) => succeeds(box.sh(line));
const eventually = (line: string) => waitFor(line, () => sh(line), WITHIN_MS);
const listed = async () => JSON.parse(await sh("walledbox service list --json"));
const pidOf = async (name: string) => (await listed()).services.find((service) => service.name === name)?.pid;

test("a database and its client stop cleanly and in order, and come back", async () => {
  await sh(`bin=$(echo /usr/lib/postgresql/*/bin); runuser -u postgres -- $bin/initdb --no-sync -A trust ${DATA} &&
    walledbox service add db --user postgres --stop-signal sigint --order 10 -- $bin/postgres -D ${DATA}`);
  await eventually(`${QUERY} 'create table farewell (word text)'`);
  // It can only say farewell while the database is still up.
  const client = `trap "sleep 1; ${QUERY} \\"insert into farewell values ('\\$WORD')\\"; exit" TERM; sleep 600 & wait`;
  await succeeds(
    box.cli(["exec", "--", "walledbox", "service", "add", "app", "--env", "WORD=so long", "--", "sh", "-c", client]),
  );
  // With a client connected, PostgreSQL does not end on SIGTERM.
  await sh(`${QUERY} 'select pg_sleep(600)' >/dev/null 2>&1 &`);
  await box.sh("nc -z -w 2 nas.test 22 || nc -z -w 2 192.168.77.10 22");

  const stopped = await box.cli(["stop"]);
  expect(stopped.code).toBe(0);
  expect(stopped.stderr).not.toContain("cleanly");
  // Nothing has asked for the counts, so it is `stop` that logged them.
  expect(await succeeds(box.cli(["net", "--json"]))).toContain("192.168.77.10");
  await succeeds(box.cli(["start"]));
  expect(await eventually(`${QUERY} 'select word from farewell'`)).toBe("so long");
  const log = await sh("walledbox service logs db");
  expect(log).toContain("database system is shut down");
  expect(log).not.toContain("automatic recovery");
  await sh("walledbox service remove app && walledbox service remove db");
  expect((await box.sh("pgrep -f 'postgres|sleep 60[0]' -l | grep -v bash")).stdout).toBe("");
});

test("a service bears no mark of its caller, and returns when it or its supervisor is killed", async () => {
  await sh(`mkdir -p "/srv/my site" && cd "/srv/my site" && echo hello >index.html && ulimit -Sx 7741 &&
    WALLEDBOX_SESSION=1 walledbox service add web -- sh -c 'python3 -m http.server 80; :'`);
  const first = await pidOf("web");
  expect(await sh(`cat /proc/${first}/environ /proc/${first}/limits`)).not.toMatch(/WALLEDBOX_SESSION|7741/);
  expect(await eventually("curl -fsS http://localhost/")).toBe("hello");

  // Each time, a server is left behind that holds the port.
  for (const victim of [(pid) => pid, (pid) => `$(ps -o ppid= -p ${pid})`]) {
    const [pid, server] = [await pidOf("web"), await sh("pgrep -x python3")];
    await succeeds(box.wreck(`kill -KILL ${victim(pid)}`));
    expect(await eventually(`! kill -0 ${server} && curl -fsS http://localhost/`)).toBe("hello");
  }
  const before = await pidOf("web");
  await sh("walledbox service restart web");
  expect(await pidOf("web")).not.toBe(before);
});

test("syslog is kept, a line for each message", async () => {
  await sh("logger -t first one; runuser -u nobody -- logger -t second two");
  expect(await eventually("walledbox service logs syslog | grep -B9 second")).toMatch(/first: one\n[^$]* second: two/);
});

test("a wrong service is named, and keeps no other from running or stopping", async () => {
  const add = (words: string) => box.sh(`walledbox service add ${words}`);
  expect(await add("../x -- true")).toMatchObject({ code: 2 });
  expect(await add("x --stop-signal STOP -- true")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--stop-signal"),
  });
  expect(await add("typo -- no-such-program")).toMatchObject({ code: 1, stderr: expect.stringContaining("not found") });
  await succeeds(add(`deaf --stop-seconds 1 -- sh -c 'trap "" TERM; sleep 600'`));
  await sh("echo '{' >/var/lib/walledbox/services/typo.json");

  expect(await box.cli(["stop"])).toMatchObject({ code: 0, stderr: expect.stringContaining('"deaf" did not end') });
  await succeeds(box.cli(["start"]));
  expect(await eventually("curl -fsS http://localhost/")).toBe("hello");
  expect((await listed()).damaged).toMatchObject([{ name: "typo" }]);
  await sh("walledbox service remove typo");
});

test("running out of memory is reported on the kernel's word alone", async () => {
  const journal = () => succeeds(box.cli(["logs", "--json"]));
  expect((await box.wreck("sh -c 'kill -KILL $$'; exit $?")).code).toBe(137);
  expect(await journal()).not.toContain("out of memory");
  await box.wreck("python3 -c 'b\"x\" * (700 << 20)'");
  await waitFor("the note", async () =>
    /out of memory \(its cap is 512 MiB\).*"forAgent": ?true/s.test(await journal()),
  );
});
