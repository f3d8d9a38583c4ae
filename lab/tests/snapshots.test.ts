// One box's backups, as the owner and the agent use them.
import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { RECOVERY_STATE } from "../../src/backups/state.ts";
import { git } from "../git.ts";
import { isPaused, PATIENCE_MS, reported, settles, slowSnapshots } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { docker, run, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed();
const checkout = sampleRepository();
const sh = (line) => succeeds(box.sh(`set -e\n${line}`));

const PLANT = `
  for top in /srv/odd /data; do
    mkdir -p "$top/a [b]*" && cd $top
    echo one >"a [b]*/file" && chown 1234:5678 "a [b]*/file" && chmod 4750 "a [b]*/file"
    ln "a [b]*/file" hard && ln -s /etc/passwd soft && mkfifo pipe
    echo bytes >"$(printf 'not-utf8-\\xff\\xfe')" && echo long >"$(printf 'я%.0s' {1..120})"
  done
  python3 -c 'import os; os.setxattr("/srv/odd/hard", "user.note", b"kept")'
  rm -r /usr/share/perl && mkdir /usr/share/perl && echo anew >/usr/share/perl/only
  python3 -c 'import os; os.setxattr("/data/hard", "user.note", b"kept too")'
  rm /usr/bin/nano && echo changed >>/etc/issue && echo draft >/workspace/uncommitted`;
const FACTS = `
  find /srv/odd /data ! -type d -printf '%p %y %U:%G %m %n %s %l\\n' | LC_ALL=C sort | cat -v
  python3 -c 'import os; print(os.getxattr("/srv/odd/hard", "user.note"), os.getxattr("/data/hard", "user.note"))'
  find /usr/share/perl; ls /etc/ssl/certs /usr/share | wc -l
  cat /data/hard /etc/issue /workspace/uncommitted; ls /usr/bin/nano 2>&1 || true; echo $LANG`;
let facts = "";
let first;

beforeAll(async () => {
  await startBox({ name: box.name, repo: checkout, walls: { storage: { budget: "2 GiB" } } });
  await sh(PLANT);
  facts = await sh(FACTS);
  first = await reported(box, "snapshot");
});
afterAll(() => box.cli(["destroy", "--yes"]));

test("the mirror moves only forward, runs nothing of the box's, and `pull` touches only its own refs", async () => {
  const start = await sh("git rev-parse HEAD");
  const kept = await sh("git commit -q --allow-empty -m Second; git branch gone; git tag v1; git rev-parse HEAD");
  expect(await reported(box, "mirror", "sync")).toMatchObject({ branches: 2, tags: 1, rewritten: [] });

  const rewritten = await sh(`
    git reset -q --hard ${start}; git commit -q --allow-empty -m Other; git branch -qD gone; git branch later
    echo '*.bin filter=lfs' >.gitattributes
    for key in uploadpack.packObjectsHook core.alternateRefsCommand core.pager; do
      git config $key 'touch /walledbox/mirror/ran; false'
    done
    git rev-parse HEAD`);
  const before = [git(checkout, "status", "--porcelain=v2", "--branch"), readFileSync(join(checkout, ".git/config"))];
  const pulled = JSON.parse(await succeeds(box.cli(["pull", "--json"], { cwd: checkout })));
  const remote = `walledbox-${box.name}`;
  expect(pulled.branches.map(({ ref, commit }) => [ref.replace(/@\d{8}-\d{6}$/, "@DATE"), commit])).toEqual([
    [`${remote}/gone@DATE`, kept],
    [`${remote}/later`, rewritten],
    [`${remote}/main`, rewritten],
    [`${remote}/main@DATE`, kept],
  ]);
  expect([git(checkout, "status", "--porcelain=v2", "--branch"), readFileSync(join(checkout, ".git/config"))]).toEqual(
    before,
  );
  expect(git(checkout, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags").trim()).toBe(
    "refs/heads/main",
  );

  expect(await succeeds(box.cli(["mirror"]))).toMatch(/Git LFS +in use; its objects are held here/);
  expect((await reported(box, "status")).alerts).toMatchObject([{ cause: "history-rewritten" }]);
  await succeeds(box.cli(["mirror", "dismiss"]));
  expect(
    await sh("test ! -e /walledbox/mirror/ran; git fetch -q /walledbox/mirror gone; git rev-parse FETCH_HEAD"),
  ).toBe(kept);
});

test("the agent can list snapshots and copy out of them, and can change neither them nor the mirror", async () => {
  expect(JSON.parse(await sh("walledbox snapshots --json")).snapshots).toEqual([first]);
  const copied = await sh(`
    cd /tmp; walledbox snapshots copy latest '/srv/odd/a [b]*' from-volume >&2
    walledbox snapshots copy ${first.id} /data/hard from-layer >&2
    stat -c '%u %a' from-volume/file from-layer; cat from-layer`);
  expect(copied).toBe("1234 4750\n1234 4750\none");
  expect((await box.sh("walledbox snapshots copy latest /data/hard")).stderr).toContain("exists, and is left as it is");
  for (const path of [`snapshots/catalog/${first.id}.json`, "snapshots/new", "mirror/HEAD"]) {
    expect((await box.sh(`touch /walledbox/${path}`)).stderr).toContain("Read-only file system");
  }
});

test("`restore --path` puts back that path alone, on a volume or in the layer, even in a stopped box", async () => {
  await succeeds(
    box.wreck(
      "rm -r /srv/odd /data/hard '/data/a [b]*'; ln -s /workspace /srv/odd; echo x | tee /data/new /srv/new /opt/new",
    ),
  );
  const missing = await box.cli(["restore", first.id, "--path", "/srv/never"]);
  expect([missing.code, missing.stderr]).toEqual([1, expect.stringContaining("does not hold /srv/never")]);
  expect((await box.cli(["restore", first.id, "--path", "/tmp/x"])).code).toBe(2);

  await reported(box, "restore", first.id, "--path", "/data");
  await succeeds(box.cli(["stop"]));
  const { undo } = await reported(box, "restore", first.id.slice(-4), "--path", "/srv/odd");
  expect((await reported(box, "status")).state).toBe("stopped");
  await succeeds(box.cli(["start"]));
  expect(await sh(FACTS)).toBe(facts);
  expect(await sh("cat /srv/new /opt/new; git log -1 --format=%s")).toBe("x\nx\nOther");

  const { snapshots } = await reported(box, "snapshots");
  expect(snapshots.at(-1)).toMatchObject({ id: undo, reason: "restore", good: true, pauseSeconds: 0 });
  expect(snapshots.at(-1).storedBytes).toBeLessThan(10e6);
  expect(await succeeds(box.cli(["logs"]))).toContain(`The owner restored /srv/odd to the snapshot ${first.id}`);
});

test("`restore --as` makes a second box and leaves the first alone", async () => {
  const twin = boxNamed();
  onTestFinished(twin.destroy);
  await reported(box, "restore", first.id, "--as", twin.name);
  expect(await succeeds(twin.sh(FACTS))).toBe(facts);
  expect(await succeeds(twin.sh("ls /srv; curl -fsS https://web.test/"))).toMatch(/^odd\n.*Hello from web\.test/s);
  expect(await sh("ls /srv")).toBe("new\nodd");
  expect((await box.cli(["restore", first.id, "--as", twin.name])).stderr).toContain("exists already");
});

test("an archive makes the box again where its image is unknown, and brings no walls", async () => {
  const [moved, file] = [boxNamed(), join(scratchFolder(), "my box.tar")];
  onTestFinished(moved.destroy);
  await reported(box, "snapshots", "export", file, "--snapshot", first.id);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  // As on another machine: the image that the archive names is not on the engine.
  const image = (await succeeds(docker(["inspect", "--format={{.Image}}", box.container()]))).slice("sha256:".length);
  const folder = scratchFolder();
  const foreign = join(folder, "foreign.tar");
  const relabel = `tar -xf "$1" && cd snapshots && mv images/${image}.json images/${"a".repeat(64)}.json &&
    sed -i s/${image}/${"a".repeat(64)}/ catalog/* && cd .. && printf '[core]\\n\\tevil = yes\\n' >mirror/config &&
    tar -cf "$2" walledbox-archive.json snapshots mirror`;
  await succeeds(run("sh", ["-c", relabel, "relabel", file, foreign], { cwd: folder }));

  truncateSync(file, 1024 * 1024);
  const cut = await moved.cli(["start", "--from", file]);
  expect([cut.code, cut.stderr]).toEqual([1, expect.stringContaining("cut short")]);
  await reported(moved, "start", "--from", foreign);
  expect(await succeeds(moved.sh(FACTS))).toBe(facts);
  expect(await succeeds(docker(["inspect", "--format={{.Config.Image}}", moved.container()]))).toContain(
    "a".repeat(64),
  );
  expect(readFileSync(moved.wallsFile, "utf8")).toContain('budget = "40 GiB"');
  expect(await reported(moved, "mirror", "sync")).toMatchObject({
    branches: 5,
    deleted: ["refs/heads/gone", "refs/heads/later", "refs/tags/v1"],
  });
  expect(await succeeds(moved.sh("cat /walledbox/mirror/config"))).not.toContain("evil");

  writeFileSync(file, "not an archive");
  expect((await moved.cli(["start", "--from", file])).code).toBe(2);
});

test("after a long sleep there is one snapshot and one mirror, and only what is too old expires", async () => {
  // To the warden, a record that is older is a clock that has jumped.
  const age = `
    const fs = require("fs"), [path, then] = ["${RECOVERY_STATE}", new Date(Date.now() - 30 * 3600e3).toISOString()];
    const state = JSON.parse(fs.readFileSync(path));
    for (const kind of ["snapshot", "mirror", "upkeep"]) state[kind].at = then;
    fs.writeFileSync(path, JSON.stringify({ ...state, systemSince: new Date(Date.now() - 40 * 3600e3).toISOString() }));
    const record = "/walledbox/snapshots/catalog/${first.id}.json";
    fs.writeFileSync(record, JSON.stringify({ ...JSON.parse(fs.readFileSync(record)), time: "2020-01-01T00:00:00.000Z" }));`;
  const before = await reported(box, "status");
  const image = await succeeds(docker(["inspect", "--format={{.Image}}", box.container()]));
  const mounts = ["journal", "snapshots"].map((name) => `--volume=${box.container(name)}:/walledbox/${name}`);
  await succeeds(docker(["stop", box.container("warden")]));
  await succeeds(docker(["run", "--rm", "--network=none", ...mounts, image, "node", "-e", age]));
  await succeeds(docker(["start", box.container("warden")]));

  const ids = async () => (await reported(box, "snapshots")).snapshots.map(({ id }) => id);
  await waitFor("the oldest snapshot to expire", async () => !(await ids()).includes(first.id), PATIENCE_MS);
  await settles(box);
  const after = await reported(box, "status");
  expect((await reported(box, "snapshots")).snapshots.map(({ reason }) => reason)).toEqual([
    "restore",
    "restore",
    "scheduled",
  ]);
  expect(after.mirror.time > before.mirror.time).toBe(true);
  expect(after.alerts).toEqual([]);
  expect(await sh("walledbox snapshots copy latest /data/hard /tmp/after-prune >&2; cat /tmp/after-prune")).toBe("one");
});

test("a pause that overruns its deadline ends, and the failed snapshot shows in `status`", async () => {
  await box.installWalls({ backups: { max_pause_seconds: 1 } });
  const speedUp = await slowSnapshots(box, { size: "20G", keepsChanging: true });
  expect(await box.cli(["snapshot"], { timeoutMs: PATIENCE_MS })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("within a pause of 1 s"),
  });
  expect(await isPaused(box)).toBe(false);
  await speedUp();
  const status = await reported(box, "status");
  expect(status.snapshots).toMatchObject({ count: 3, failure: expect.stringContaining("within a pause") });
  expect(status.alerts).toMatchObject([{ cause: "snapshot-failed" }]);
});

test("`verify` finds a damaged store, and `destroy` lists what would be lost", async () => {
  expect(await reported(box, "snapshots", "verify")).toMatchObject({ verified: 3 });
  const store = await succeeds(docker(["volume", "inspect", "--format={{.Mountpoint}}", box.container("snapshots")]));
  // The oldest, since the snapshot that was cut short may have left files that nothing uses.
  const pack = (await succeeds(run("sh", ["-c", "ls -tr repository/data/*/* | head -n 1"], { cwd: store }))).trim();
  writeFileSync(join(store, pack), "rot", { flag: "r+" });
  expect(await box.cli(["snapshots", "verify"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is damaged"),
  });
  expect((await reported(box, "status")).snapshots.checkFailure).toContain("is damaged");

  const { code, stderr } = await box.cli(["destroy"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/2 commits not pushed to any remote and 2 uncommitted changes.*with 4 branches.*3 snapshots/s);
});
