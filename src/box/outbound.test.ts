import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { wallsSchema } from "../policy/schema.ts";
import { downloadEnvironment, proxyVariables } from "./outbound.ts";

const outbound = (upstream_proxy, extraCa = "") => ({
  walls: wallsSchema.parse({ network: { upstream_proxy } }),
  extraCa,
});

test.each([
  ["", { https_proxy: "http://proxy.test:3128" }, undefined],
  ["http://proxy.test:3128", {}, "http://proxy.test:3128"],
  ["http://proxy.test:3128", { HTTPS_PROXY: "http://me:pw@proxy.test:3128" }, "http://me:pw@proxy.test:3128"],
  ["http://proxy.test:3128", { https_proxy: "http://me:pw@other.test:3128" }, "http://proxy.test:3128"],
])("with the proxy %j and the variables %j, a build uses %s", (proxy, env, expected) => {
  expect(proxyVariables(outbound(proxy), env).https_proxy).toBe(expected);
});

test("a download trusts the extra CA beside the usual ones", () => {
  const cache = mkdtempSync(join(tmpdir(), "walledbox-"));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  const bundle = readFileSync(downloadEnvironment(outbound("", "THE COMPANY'S CA"), cache).npm_config_cafile, "utf8");
  expect(bundle).toContain("THE COMPANY'S CA");
  expect(bundle).toContain(rootCertificates[0]);
});
