// One package for each of apt, npm and pip. Each is called lab-hello, and greets with its tool's name.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { git, makeRepository, writeFiles } from "../../git.ts";
import { system } from "../../programs.ts";

export type Page = { body: string | Buffer; status?: number; headers?: Record<string, string> };
type Pages = Record<string, Page>;

const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");

function archive(folder: string, name: string, files: Record<string, string>): Buffer {
  git(makeRepository(folder, files), "archive", "--output", name, "HEAD");
  return readFileSync(join(folder, name));
}

function aptRepository(folder: string, path: string, version: string): Pages {
  const control = `Package: lab-hello\nVersion: ${version}\nArchitecture: all\nMaintainer: lab\nDescription: Greets\n`;
  writeFiles(join(folder, "tree"), {
    "DEBIAN/control": control,
    "usr/bin/lab-hello": "#!/bin/sh\necho hello from apt\n",
  });
  system("dpkg-deb", ["--root-owner-group", "--build", "tree", "lab-hello.deb"], { cwd: folder });
  const deb = readFileSync(join(folder, "lab-hello.deb"));
  const packages = `${control}Filename: ./lab-hello.deb\nSize: ${deb.length}\nSHA256: ${sha256(deb)}\n`;
  const release = `Date: ${new Date().toUTCString()}\nSHA256:\n ${sha256(packages)} ${packages.length} Packages\n`;
  return {
    [`${path}/Release`]: { body: release },
    [`${path}/Packages`]: { body: packages },
    [`${path}/lab-hello.deb`]: { body: deb },
  };
}

function npmRegistry(folder: string): Pages {
  const manifest = { name: "lab-hello", version: "1.0.0" };
  const tarball = archive(folder, "package.tgz", {
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": 'module.exports = "hello from npm";\n',
  });
  const path = "/npm/lab-hello/-/lab-hello-1.0.0.tgz";
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `https://web.test${path}`, integrity } } };
  const body = JSON.stringify({ name: manifest.name, "dist-tags": { latest: "1.0.0" }, versions });
  return { "/npm/lab-hello": { body, headers: { "content-type": "application/json" } }, [path]: { body: tarball } };
}

function pythonIndex(folder: string): Pages {
  const name = "lab_hello-1.0-py3-none-any.whl";
  const wheel = archive(folder, "wheel.zip", {
    "lab_hello.py": 'greeting = "hello from pip"\n',
    "lab_hello-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: lab-hello\nVersion: 1.0\n",
    "lab_hello-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "lab_hello-1.0.dist-info/RECORD": "",
  });
  const body = `<!DOCTYPE html><a href="/python/${name}#sha256=${sha256(wheel)}">${name}</a>`;
  return {
    "/python/simple/lab-hello/": { body, headers: { "content-type": "text/html" } },
    [`/python/${name}`]: { body: wheel },
  };
}

export function packagePages(folder: string): Pages {
  return {
    ...aptRepository(join(folder, "apt"), "/apt", "1.0"),
    ...aptRepository(join(folder, "apt-updates"), "/apt-updates", "2.0"),
    ...npmRegistry(join(folder, "npm")),
    ...pythonIndex(join(folder, "python")),
  };
}
