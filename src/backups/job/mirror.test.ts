import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { BEGIN, cloneWith, copyCheckout, sh } from "../../checkout/test-rig.ts";
import { syncMirror } from "./mirror.ts";
import { serveMirror } from "./mirror-read.ts";

async function boxWithMirror(script) {
  const box = await copyCheckout(script);
  const mirror = join(box.home, "../mirror");
  return { ...box, mirror, sync: () => syncMirror(box.copy, mirror) };
}

/** Fetches the mirror's branches into the checkout, from the server that `pull` talks to. */
async function pull({ home, checkout, mirror }) {
  const socket = join(home, "../socket");
  const server = createServer({ allowHalfOpen: true }, (client) => {
    pipeline(serveMirror(client.iterator({ destroyOnReturn: false }), mirror), client).catch(() => client.destroy());
  }).listen(socket);
  await once(server, "listening");
  const relay = `process.stdin.pipe(net.connect("${socket}")).on("end", process.exit).pipe(process.stdout)`;
  const fetch = [
    "fetch",
    "-q",
    `--upload-pack=${process.execPath} -e '${relay}'`,
    mirror,
    "refs/heads/*:refs/remotes/box/*",
  ];
  await promisify(execFile)("git", fetch, {
    cwd: checkout,
    env: { PATH: process.env.PATH, GIT_ALLOW_PROTOCOL: "file" },
  }).finally(() => server.close());
}

const PARTIAL = `${BEGIN} ${cloneWith("--filter=blob:none --sparse")}`;

test.each(["--sparse", "--depth 1", "--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse --depth 1"])(
  "work in a clone made with %s is mirrored and pulled",
  async (options) => {
    const box = await boxWithMirror(`${BEGIN} ${cloneWith(options)}`);
    for (const text of ["first", "second"]) {
      box.inBox(`echo ${text} >a; git commit -qam ${text}`);
      expect(await box.sync()).toMatchObject({ branches: 1, updated: 1, refused: [], rewritten: [] });
      await pull(box);
      expect(box.asOwner("git show box/main:a; git fsck --no-dangling")).toBe(`${text}\n`);
      // The next copy ends with a repack.
      sh(box.mirror, "git config gc.autoPackLimit 1");
    }
    expect(sh(box.mirror, "ls objects/pack/*.pack | wc -l; git show main~:a")).toBe("1\nfirst\n");
  },
);

test("a commit that brings back a file which neither side has fetched is pulled", async () => {
  const box = await boxWithMirror(PARTIAL);
  box.inBox(`git update-ref HEAD $(git commit-tree -p HEAD -m back HEAD~^{tree})`);
  await box.sync();
  await pull(box);
  expect(box.asOwner("git log -1 --format=%s box/main")).toBe("back\n");
});

const commitOfTree = (entry) => `$(git commit-tree -p HEAD -m bad $(printf "${entry}\\n" | git mktree --missing))`;

test("a partial mirror refuses a tree that would harm a checkout, and a commit whose parent is missing", async () => {
  const box = await boxWithMirror(PARTIAL);
  box.inBox(`git update-ref refs/heads/harmful ${commitOfTree("100644 blob $(git rev-parse HEAD:a)\\t.git")}
    git cat-file commit HEAD | sed 's/^parent .*/parent ${"1".repeat(40)}/' | git hash-object -t commit -w --stdin >.git/refs/heads/cut
    git cat-file commit HEAD | sed 's/ +0000$/ +0/' | git hash-object --literally -t commit -w --stdin >.git/refs/heads/old`);
  expect(await box.sync()).toMatchObject({ branches: 2, refused: ["refs/heads/cut", "refs/heads/harmful"] });
});

test("a box cannot make a whole mirror partial", async () => {
  const box = await boxWithMirror(BEGIN);
  await box.sync();
  box.inBox(`git update-ref HEAD ${commitOfTree(`100644 blob ${"1".repeat(40)}\\tlost`)}
    for pack in .git/objects/pack/*.pack; do : >\${pack%pack}promisor; done`);
  expect(await box.sync()).toMatchObject({ updated: 0, refused: ["refs/heads/main"] });
});

test("a partial mirror refuses a commit whose own new file is lost, until the file is back", async () => {
  const box = await boxWithMirror(PARTIAL);
  await box.sync();
  box.inBox(`echo new >a; git commit -qam new; rm -f .git/objects/$(git rev-parse HEAD:a | sed 's#..#&/#')`);
  expect(await box.sync()).toMatchObject({ updated: 0, refused: ["refs/heads/main"] });
  box.inBox("git hash-object -w a");
  expect(await box.sync()).toMatchObject({ updated: 1, refused: [] });
  expect(sh(box.mirror, "git show main:a")).toBe("new\n");
});
