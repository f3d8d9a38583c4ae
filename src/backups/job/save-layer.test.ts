import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { expect, test, vi } from "vitest";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import { saveLayer } from "./save-layer.ts";

vi.mock("./restic.ts", () => ({
  openForWriting: async () => {},
  async saveTar(tar) {
    for await (const _ of tar);
  },
}));

test("a sparse file outside the volumes is refused by name before its holes are read", async () => {
  const script = "mkdir opt; truncate -s 1T opt/holes; tar -c opt | head -c 1M";
  const start = await withScratchFolder(tmpdir(), async (cwd) =>
    execFileSync("sh", ["-c", script], { cwd, maxBuffer: 2 ** 21 }),
  );
  async function* input() {
    yield Buffer.from('[{"Path":"/opt/holes","Kind":1}]\n');
    yield start;
  }
  await expect(saveLayer({ draft: {}, hasLayer: true, budgetBytes: 1024 ** 3 }, input())).rejects.toMatchObject({
    message: "Sparse files make the box 1 TiB long, too much to read. The longest is /opt/holes.",
    next: expect.stringContaining("storage free"),
  });
});
