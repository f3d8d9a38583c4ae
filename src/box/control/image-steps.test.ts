import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { wrapApi } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { runGraph } from "../step-graph.ts";
import { BASE, imageSteps } from "./image-steps.ts";

// The real mmdebstrap takes minutes and needs Debian's mirror. Each new lab runs it.
vi.mock("../../lib/program.ts");
vi.mock("../../engine/private/install.ts", () => ({ hasSystemProgram: () => true }));

/** An engine that reaches no registry, and keeps what is imported. */
function offlineEngine() {
  const imported = [];
  const api = {
    call: async (_method, path) => ({ status: path.includes(BASE) && imported.length > 0 ? 200 : 404 }),
    async open(_method, _path, { archive }) {
      if (!archive) throw new Failure("dial tcp: no such host");
      imported.push(await text(archive));
      return Readable.from([]);
    },
  };
  return { ...wrapApi(api), imported };
}

function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "base-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const cache = join(folder, "cache");
  function fetchBase(engine, { architecture = "amd64", locks = "locks", packages = [] }) {
    const host = { engine, facts: { architecture }, home: { cache, locks: join(folder, locks) } };
    return runGraph(imageSteps(host, packages).slice(0, 1), { onEvent() {}, wait: async () => {} });
  }
  return { cache, fetchBase };
}

test("two first starts that share a cache each import their own system", async () => {
  const { cache, fetchBase } = setUp();
  let written = 0;
  vi.mocked(runProgram).mockImplementation(async (_program, args) => {
    writeFileSync(args.at(-1), args.join(" "));
    written++;
    await vi.waitUntil(() => written === 2);
  });
  const engines = { amd64: offlineEngine(), arm64: offlineEngine() };
  await Promise.all(
    Object.entries(engines).map(([name, engine]) => fetchBase(engine, { architecture: name, locks: name })),
  );
  for (const [name, { imported }] of Object.entries(engines)) expect(imported).toEqual([expect.stringContaining(name)]);
  expect(readdirSync(cache)).toEqual([]);
});

test("two first starts on one engine make the base once, whatever their packages", async () => {
  const { fetchBase } = setUp();
  vi.mocked(runProgram).mockImplementation(async (_program, args) => writeFileSync(args.at(-1), "system"));
  const engine = offlineEngine();
  await Promise.all([[], ["redis"]].map((packages) => fetchBase(engine, { packages })));
  expect(engine.imported).toEqual(["system"]);
});
