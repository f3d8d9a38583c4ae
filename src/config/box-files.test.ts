import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { capsOn } from "../policy/limits.ts";
import { defaultWalls, readBoxFiles, refuseImpossibleLimits, wallsFile } from "./box-files.ts";
import { readExtraCa } from "./extra-ca.ts";
import { resolveHome } from "./home.ts";

const GIB = 1024 ** 3;
const machine = { cpus: 4, memoryBytes: 15.6 * GIB };
let folder = "";
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

function read(content, name = "walls.toml") {
  writeFileSync(join(folder, name), content);
  return readBoxFiles(folder);
}

function refusal(work) {
  try {
    work();
  } catch (error) {
    expect(error.exitCode).toBe(2);
    return error.message.replaceAll(`${folder}/`, "");
  }
  throw new Error("It was accepted.");
}

test.each([
  ['[limits]\ncpus = 1\nmemroy = "4g"', "walls.toml:3: limits.memroy is not a setting. Did you mean limits.memory?"],
  ['\nmemory = "4g"', "walls.toml:2: memory is not a setting. Did you mean limits.memory?"],
  ["\n\n[Limits]\ncpus = 1", "walls.toml:3: Limits is not a setting. Did you mean limits?"],
  ["[limits]\nswap_space = 1", "walls.toml:2: limits.swap_space is not a setting. The settings here are: cpus,"],
  ["__proto__.polluted = 1", "walls.toml:1: __proto__ is not a setting"],
  ['[limits]\ncpus = "two"', "walls.toml:2: limits.cpus must be a number"],
  ["[limits]\ncpus = 0", "walls.toml:2: limits.cpus must be at least 0.1"],
  ["[limits]\ncpus = nan", "walls.toml:2: limits.cpus must be a number"],
  ["[limits]\nprocesses = 100.5", "walls.toml:2: limits.processes must be a whole number"],
  ["[limits]\nprocesses = -1", "walls.toml:2: limits.processes must be at least 64"],
  ["[limits]\nmemory = 4", "walls.toml:2: limits.memory must be a size with its unit"],
  ['[limits]\nmemory = "4"', "walls.toml:2: limits.memory must be a size with its unit"],
  ['[limits]\nmemory = "1,024 MB"', "walls.toml:2: limits.memory must be a size with its unit"],
  ['[limits]\nmemory = "4m"', "walls.toml:2: limits.memory must be at least 512 MiB"],
  ["[limits]\nmemory = 4g", "walls.toml:2: cannot read `memory = 4g`"],
  ["[limits]\nmemory = “4g”", "Use straight quotes"],
  ["[limits]\ncpus = 1\ncpus = 2", "walls.toml:3: cannot read `cpus = 2`"],
  ["limits = { cpus = true }", "walls.toml:1: limits.cpus must be a number"],
  ['[network]\ntreat_as_public = [\n"198.18.0.0/15",\n"lan",\n]', "walls.toml:4: network.treat_as_public must be"],
  ['[network]\nextra_ca_files = ["gone.pem"]', "walls.toml:2: network.extra_ca_files names gone.pem, which does not"],
  ['[model]\nurl = "http://example.com"', "walls.toml:2: model.url must be an https://"],
  ['"\\u001b[2J" = 1', "walls.toml:1: \\x1b[2J is not a setting"],
  ["\nformat = 2\nnew_wall = true", "walls.toml:2: the file has format 2"],
  [`# ${"x".repeat(300_000)}`, "it is larger than 256 KiB"],
])("a wrong walls.toml is refused by file, line and key: %#", (content, expected) => {
  expect(refusal(() => read(content))).toContain(expected);
  expect({}.polluted).toBeUndefined();
});

test("box.toml is as strict", () => {
  expect(refusal(() => read('\nmodle = "opus"', "box.toml"))).toBe(
    "box.toml:2: modle is not a setting. Did you mean model?",
  );
  expect(refusal(() => read('packages = ["jq; reboot"]', "box.toml"))).toContain("box.toml:1: packages must be");
});

test("a limit that the machine cannot meet is refused", () => {
  const { walls } = read('[limits]\ncpus = 5\nmemory = "1 TB"');
  expect(refusal(() => refuseImpossibleLimits(walls, machine)).split("\n")).toEqual([
    "walls.toml:2: limits.cpus is more than the engine's 4 cores.",
    "walls.toml:3: limits.memory is more than the engine's 15.6 GiB of memory.",
  ]);
});

test.each(["4g", "4G", "4 GB", "4GiB", "4gb", " 4 Gi ", "4096m", "4.0 GiB", "4,0 GB", "4\u00a0GB"])(
  "%j is 4 GiB",
  (size) => {
    expect(capsOn(machine, read(`[limits]\nmemory = "${size}"`).walls.value.limits).memoryBytes).toBe(4 * GIB);
  },
);

test.each([
  ["a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["CR alone", (text) => text.replaceAll("\n", "\r")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("a file saved with %s reads as a clean one, and keeps its line numbers", (_name, save) => {
  const text = "# limits\n[limits]\ncpus = 2";
  expect(read(save(text)).walls.value).toEqual(read(text).walls.value);
  expect(refusal(() => read(save("# limits\n[limits]\ncpu = 2")))).toContain("walls.toml:3: limits.cpu ");
});

test("a new box's file is commented, fits the machine, and carries the owner's defaults", () => {
  const home = resolveHome({ WALLEDBOX_HOME: folder });
  mkdirSync(home.defaults);
  writeFileSync(join(home.defaults, "walls.toml"), '[network]\ntreat_as_public = ["198.18.0.0/15"]');
  const walls = defaultWalls(home, machine, "https://example.com/a.git");
  const file = wallsFile(folder, walls);
  expect(file.value).toEqual(walls);
  expect(file.value.limits).toMatchObject({ cpus: 3, memory: "7.5 GiB" });
  expect(file.value.network.treat_as_public).toEqual(["198.18.0.0/15"]);
  const lines = file.text.split("\n");
  const uncommented = lines.filter((line, index) => /^\w+ =/.test(line) && !lines[index - 1].startsWith("# "));
  expect(uncommented).toEqual([]);
});

test("of a CA file, only the certificates are taken", () => {
  const args = "req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out ca.pem".split(" ");
  execFileSync("openssl", args, { cwd: folder, stdio: "ignore" });
  const [key, certificate] = ["key.pem", "ca.pem"].map((name) => readFileSync(join(folder, name), "utf8"));
  writeFileSync(join(folder, "both.pem"), `${key}${certificate}`.replaceAll("\n", "\r\n"));
  expect(readExtraCa(read('[network]\nextra_ca_files = ["both.pem"]').walls)).toBe(certificate);
  expect(refusal(() => read('[network]\nextra_ca_files = ["key.pem"]'))).toContain("is not a PEM or DER certificate");
});
