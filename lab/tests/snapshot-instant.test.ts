// A snapshot is of one instant, although most of it is read while the box runs.
import { afterAll, beforeAll, expect, test } from "vitest";
import { PATIENCE_MS, reported } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed();
const sh = (line) => succeeds(box.sh(`set -e\n${line}`));
const python = (program) => sh(`python3 - <<'END'\n${program}\nEND`);

// The last is in the container's own layer.
const PLACES = `places = [f"{top}/counts" for top in ["/workspace", "/root", "/home", "/srv", "/var", "/data"]]`;

/** Writes each number to the database, and then to every place in turn, in three ways that leave little trace. */
const WRITER = `
import itertools, mmap, os, sqlite3, time
${PLACES}
maps = {}
for place in places:
    os.makedirs(f"{place}/at-0")
    for name in ["plain", "mapped", "at-0/inside"]: open(f"{place}/{name}", "w").write("%012d" % 0)
    maps[place] = mmap.mmap(os.open(f"{place}/mapped", os.O_RDWR), 12)
bank = sqlite3.connect("/var/counts/bank.db")
bank.executescript("""pragma journal_mode = wal; pragma synchronous = off; pragma wal_autocheckpoint = 50;
    create table moves (n integer primary key, note); create table total (n); insert into total values (0)""")
for n in itertools.count(1):
    with bank:
        bank.execute("insert into moves values (?, randomblob(200))", [n])
        bank.execute("update total set n = n + ?", [n])
    for place in places:
        with open(f"{place}/plain", "r+") as file: file.write("%012d" % n)
        os.utime(f"{place}/plain", (0, 0))
        maps[place][:] = b"%012d" % n
        os.rename(f"{place}/at-{n - 1}", f"{place}/at-{n}")
    open("/tmp/writing", "w").close()
    if os.path.exists("/tmp/enough"): break
    time.sleep(0.005)
open("/tmp/last", "w").write(str(n))`;

const READER = `
import json, os, sqlite3
${PLACES}
bank = sqlite3.connect("/var/counts/bank.db")
one = lambda query: bank.execute(query).fetchone()[0]
counts = [one("select max(n) from moves")]
for place in places:
    [folder] = [name for name in os.listdir(place) if name.startswith("at-")]
    assert os.listdir(f"{place}/{folder}") == ["inside"]
    counts += [int(open(f"{place}/plain").read()), int(open(f"{place}/mapped").read()), int(folder[3:])]
balanced = one("select sum(n) from moves") == one("select n from total")
print(json.dumps({"counts": counts, "database": [one("pragma integrity_check"), balanced]}))`;

let [first, second, atRest] = [];
let last = 0;

beforeAll(async () => {
  await startBox({ name: box.name });
  await sh("mkdir -p /srv/untouched /srv/touched; echo old | tee /srv/untouched/file >/srv/touched/file");
  await sh("rm -r /usr/share/perl /usr/bin/nano; mkdir /usr/share/perl; touch /usr/share/perl/only");
  await sh(`cat >/tmp/writer.py <<'END'\n${WRITER}\nEND\nsetsid python3 /tmp/writer.py >/tmp/writer.log 2>&1 &`);
  await waitFor("the writer", () => sh("cat /tmp/writer.log; ls /tmp/writing"), PATIENCE_MS);
  first = await reported(box, "snapshot");
  second = await reported(box, "snapshot");
  await sh("touch /tmp/enough");
  last = Number(await waitFor("the writer to end", () => sh("cat /tmp/last"), PATIENCE_MS));
  atRest = await reported(box, "snapshot");
});
afterAll(() => box.cli(["destroy", "--yes"]));

async function restoredCount({ id }): Promise<number> {
  const { stderr, code } = await box.cli(["restore", id], { timeoutMs: PATIENCE_MS });
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("from an export")]);
  const { counts, database } = JSON.parse(await python(READER));
  expect(database).toEqual(["ok", true]);
  // The writer was stopped somewhere in one round.
  const reached = counts.filter((count) => count === counts[0]).length;
  expect(counts).toEqual(counts.map((_, index) => (index < reached ? counts[0] : counts[0] - 1)));
  return counts[0];
}

test("the agent's copy of a file that was being written is as of the pause", async () => {
  const copy = (path) =>
    `walledbox snapshots copy ${second.id} ${path} /tmp/copy >&2; cat /tmp/copy; echo; rm /tmp/copy`;
  const [onVolume, inLayer] = (await sh(["/srv/counts/mapped", "/data/counts/plain"].map(copy).join("\n"))).split("\n");
  expect([0, 1]).toContain(Number(onVolume) - Number(inLayer));
});

test("under a database and a writer on every volume and in the layer, each restored snapshot is of one instant", async () => {
  const [early, late] = [await restoredCount(first), await restoredCount(second)];
  expect([early > 0, late > early, last > late]).toEqual([true, true, true]);
});

test("a folder of the image that was deleted and made again stays without the image's files", async () => {
  expect(await sh("test ! -e /usr/bin/nano; test -e /usr/bin/less; ls /usr/share/perl")).toBe("only");
});

test("a later snapshot has what was written through mmap after an earlier one read the file", async () => {
  expect(await restoredCount(atRest)).toBe(last);
});

test("a restore passes over a folder that has not changed, and not one whose file kept its size and mtime", async () => {
  const { id } = await reported(box, "snapshot");
  const before = await sh(`stat -c %z /srv/untouched/file; cd /srv/touched
    touch -r file /tmp/time; echo new 1<>file; touch -r /tmp/time file; touch extra`);
  await reported(box, "restore", id);
  expect(await sh("stat -c %z /srv/untouched/file; cat /srv/touched/*; ls /srv/touched")).toBe(`${before}\nold\nfile`);
});
