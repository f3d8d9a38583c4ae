// The route that a machine without micromamba takes: the real curl and tar, through a proxy to the lab's GitHub.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { ADDRESSES, NAMES } from "../../../lab/addresses.ts";
import { caFile, makeAuthority, makeCertificate } from "../../../lab/hosts/certificates.ts";
import { createGithub } from "../../../lab/hosts/github/index.ts";
import { listen } from "../../../lab/hosts/listen.ts";
import { downloadEnvironment } from "../../box/outbound.ts";
import { packFiles } from "../../engine/archive.ts";
import { wallsSchema } from "../../policy/schema.ts";
import { fetchGh, GH_VERSION } from "./gh-program.ts";

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "gh-"));
  makeAuthority(folder);
  const { handle, control: github } = createGithub({ folder });
  const server = createHttpsServer(makeCertificate(folder, "github", NAMES.github, ADDRESSES.github), handle);
  const proxy = createServer().on("connect", (_request, client) => {
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    server.emit("connection", client);
  });
  const { port } = (await listen(proxy, "127.0.0.1", 0)).address();
  onTestFinished(() => {
    proxy.close();
    rmSync(folder, { recursive: true });
  });

  const [bin, cache] = [join(folder, "bin"), join(folder, "cache")];
  mkdirSync(bin);
  for (const program of ["curl", "tar", "gzip"]) symlinkSync(`/usr/bin/${program}`, join(bin, program));
  const walls = wallsSchema.parse({ network: { upstream_proxy: `http://127.0.0.1:${port}` } });
  const { https_proxy, CURL_CA_BUNDLE } = downloadEnvironment(
    { walls, extraCa: readFileSync(caFile(folder), "utf8") },
    folder,
  );
  /** Gives the archive's checksum. */
  async function release(architecture) {
    const name = `gh_${GH_VERSION}_linux_${architecture}`;
    const archive = gzipSync(
      await packFiles([{ path: `${name}/bin/gh`, content: `#!/bin/sh\necho ${architecture}\n` }]),
    );
    github.addReleaseAsset("cli/cli", `v${GH_VERSION}`, `${name}.tar.gz`, archive.toString("base64"));
    return createHash("sha256").update(archive).digest("hex");
  }
  return { github, bin, cache, release, env: { PATH: bin, HOME: folder, https_proxy, CURL_CA_BUNDLE } };
}

test.each(["amd64", "arm64"])("gh for %s comes from GitHub's release, once", async (architecture) => {
  const { github, cache, release, env } = await setUp();
  const options = { env, releaseSha256: await release(architecture) };
  const program = await fetchGh(architecture, cache, options);
  expect(execFileSync(program).toString()).toBe(`${architecture}\n`);
  expect(await fetchGh(architecture, cache, options)).toBe(program);
  expect(github.requests().map(({ host }) => host)).toEqual(["github.com", "release-assets.githubusercontent.com"]);
  expect(readdirSync(cache)).toHaveLength(1);
});

test.each(["amd64", "arm64"])("an archive for %s that is not the pinned one is refused", async (architecture) => {
  const { cache, release, env } = await setUp();
  const served = await release(architecture);
  await expect(fetchGh(architecture, cache, { env })).rejects.toThrow(`has the checksum ${served}, and not`);
  expect(readdirSync(cache)).toEqual([]);
});

test("a release that cannot be had is a failure with a next step", async () => {
  const { cache, env } = await setUp();
  await expect(fetchGh("amd64", cache, { env })).rejects.toMatchObject({ next: expect.stringContaining("github.com") });
});

test("where micromamba fails, the release is used", async () => {
  const { bin, cache, release, env } = await setUp();
  writeFileSync(join(bin, "micromamba"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const program = await fetchGh("amd64", cache, { env, releaseSha256: await release("amd64") });
  expect(execFileSync(program).toString()).toBe("amd64\n");
});
