// One box with a real database, through each kind of recovery.
import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../layout.ts";
import { TOOL_PACKAGES } from "../settings.ts";
import { bash, waitUntilDone } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { run, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const QUERY = "psql -U postgres -Atc";
const sum = (column, table) => `(select sum(${column}) from pgbench_${table})`;
const HISTORY = sum("delta", "history");
const BALANCES = `select ${sum("abalance", "accounts")} = ${HISTORY} and ${sum("tbalance", "tellers")} = ${HISTORY} and ${sum("bbalance", "branches")} = ${HISTORY}, count(*) from pgbench_history`;

let box: LabBox;
let rows = 0;
const sh = (line) => succeeds(box.sh(line));

/** The count of transactions, once the database is up and its balances agree. */
async function transactions() {
  const [agree, count] = (await waitFor("the database", () => sh(`${QUERY} '${BALANCES}'`), 90_000)).split("|");
  expect(agree).toBe("t");
  return Number(count);
}

async function expectKept({ stray = true } = {}) {
  expect(await transactions()).toBe(rows);
  expect(await sh("cat draft.txt; walledbox memory show about-me; id -un gamer; cat /etc/game.conf")).toBe(
    "uncommitted\n- Likes teal.\ngamer\nport=7",
  );
  await sh("dpkg --status lab-hello && dpkg --verify lab-hello");
  if (stray) expect(await sh("stat -c '%U %a' /data/save; cat /data/save")).toBe("gamer 640\nlevel 3");
}

beforeAll(async () => {
  box = await startBox({
    repo: sampleRepository(),
    settings: { packages: TOOL_PACKAGES },
    walls: { sessions: { rest_seconds: 0.1 } },
  });
  await sh(`set -e
    bin=$(echo /usr/lib/postgresql/*/bin); runuser -u postgres -- $bin/initdb --no-sync -A trust /var/lib/postgresql/game
    walledbox service add db --user postgres --stop-signal int -- $bin/postgres -D /var/lib/postgresql/game
    until pg_isready; do sleep 0.1; done; pgbench -U postgres --initialize --quiet postgres
    rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] http://web.test/apt ./' >/etc/apt/sources.list
    apt-get update; apt-get install -y lab-hello
    useradd gamer; echo port=7 >/etc/game.conf; mkdir /data; echo 'level 3' | install -o gamer -m 640 /dev/stdin /data/save
    echo uncommitted >draft.txt; walledbox memory add about-me 'Likes teal.'`);
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("a snapshot under pgbench brings everything back after every file was deleted", async () => {
  await sh("setsid pgbench -U postgres --client 2 --rate 200 --time 500 postgres >/dev/null 2>&1 &");
  const before = await waitFor("some transactions", async () => (await transactions()) > 50 && transactions());
  const { id } = await reported(box, "snapshot");
  expect(await transactions()).toBeGreaterThan(before);

  await box.wreck("rm -rf $(ls -d /* | grep -vxE '/(proc|sys|dev)') 2>/dev/null");
  expect((await box.sh("true")).code).not.toBe(0);
  await reported(box, "restore", id);
  rows = await transactions();
  expect(rows).toBeGreaterThanOrEqual(before);
  await expectKept();
});

test("when /usr/bin and /etc are deleted under a session, the loop comes back by itself with every row", async () => {
  await sh("pgbench -U postgres --no-vacuum --transactions 25 postgres");
  rows += 25;
  const first = "touch /root/waiting; until [ ! -e /etc/passwd ]; do sleep 0.1; done";
  await hosts.model.play({
    steps: [bash(`if [ -e /root/waiting ]; then walledbox done back; else ${first}; fi`), { text: "Over." }],
  });
  await succeeds(box.cli(["run", "Tidy up"]));
  // Claude Code refuses to do this itself, so root in the box does it in the middle of a session.
  await box.wreck("until [ -e /root/waiting ]; do sleep 0.1; done; rm -rf /etc /usr/bin");
  await waitUntilDone(box, 400_000);
  expect(await succeeds(box.cli(["logs"]))).toContain("/usr and /etc were put back");
  await expectKept();
});

test("the same data survives an upgrade of walledbox and a change of limits", async () => {
  const next = scratchFolder();
  for (const part of ["dist", "image", "plugin", "package.json"])
    cpSync(join(CHECKOUT, part), join(next, part), { recursive: true });
  appendFileSync(join(next, "dist/main.js"), "// the next version\n");
  await succeeds(run("node", [join(next, "dist/main.js"), "start", "--box", box.name]));
  expect(await sh("tail -n 1 /walledbox/program/main.js")).toBe("// the next version");
  await box.installWalls({ limits: { memory: "3 GiB", processes: 1000 } });
  await expectKept();
});

test("rebuild keeps the data, and carries over the package, the account, the service and /etc", async () => {
  await sh("touch /usr/bin/stray-program");
  const { packages, leftBehind, updated, updateFailures } = await reported(box, "rebuild");
  // The lab has no mirror of Debian.
  expect([updated, updateFailures]).toEqual([false, [expect.stringMatching(/not be installed: Failed to fetch/)]]);
  expect(packages).toEqual(["lab-hello"]);
  expect(leftBehind).toContain("/data");
  await expectKept({ stray: false });
  expect((await box.sh("test -e /usr/bin/stray-program")).code).toBe(1);
});
