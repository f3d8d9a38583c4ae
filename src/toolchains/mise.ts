import { join } from "node:path";
import { fetchNpmTarball } from "../lib/npm-tarball.ts";

export const MISE_VERSION = "2026.9.15";

/** Its makers' builds. mise runs only in a box, so npm's own check is enough where no checksum is pinned. */
const PACKAGES = {
  amd64: {
    name: "@jdxcode/mise-linux-x64",
    sha512: "ButPFGyztN0Rk/HOHvHuf+W80CkvQRAjbDWHvhGJc3PnL3e2KhCYZIOyjx8wPkhr9VJa/7sJZXpxtt5JLjsfaQ==",
  },
  arm64: { name: "@jdxcode/mise-linux-arm64", sha512: null },
};

/** Gives the path of mise's tarball. */
export function fetchMise(
  cache: string,
  architecture: keyof typeof PACKAGES,
  options: Parameters<typeof fetchNpmTarball>[2],
): Promise<string> {
  const tarball = join(cache, `mise-${MISE_VERSION}-${architecture}.tgz`);
  return fetchNpmTarball({ ...PACKAGES[architecture], version: MISE_VERSION }, tarball, options);
}
