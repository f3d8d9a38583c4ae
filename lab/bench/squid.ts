import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ADDRESSES } from "../addresses.ts";
import { SYSTEM_PATH, system } from "../programs.ts";
import { waitFor } from "../support/wait.ts";

export const SQUID_PORT = 3128;

/** Unpacks Debian's squid and the libraries that this machine lacks. Installing it would start a service. */
function unpack(folder: string): void {
  const archives = join(folder, "archives");
  mkdirSync(join(archives, "partial"), { recursive: true });
  const flags = [
    "--yes",
    "--download-only",
    "--reinstall",
    "--no-install-recommends",
    `-oDir::Cache::archives=${archives}`,
  ];
  system("apt-get", ["install", ...flags, "squid", "squid-common", "squid-langpack"], { env: process.env });
  for (const file of readdirSync(archives).filter((name) => name.endsWith(".deb"))) {
    system("dpkg-deb", ["--extract", join(archives, file), folder]);
  }
}

/** Debian's squid with caching off and its access log on, on loopback in the network namespace at `namespace`. */
export async function startSquid(namespace: string): Promise<{ version: string; pid: string; stop(): Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-squid-"));
  unpack(folder);
  // It runs as the user "proxy".
  chmodSync(folder, 0o755);
  const logs = join(folder, "logs");
  system("install", ["-d", "-o", "proxy", logs]);
  const config = `
    http_port 127.0.0.1:${SQUID_PORT}
    http_access allow all
    cache deny all
    cache_mem 0
    dns_nameservers ${ADDRESSES.dns}
    max_filedescriptors 4096
    visible_hostname squid.test
    pinger_enable off
    pid_filename none
    netdb_filename none
    access_log stdio:${logs}/access.log
    cache_log ${logs}/cache.log
    mime_table ${folder}/usr/share/squid/mime.conf
    icon_directory ${folder}/usr/share/squid/icons
    error_directory ${folder}/usr/share/squid-langpack/templates
    err_page_stylesheet ${folder}/etc/squid/errorpage.css
    unlinkd_program ${folder}/usr/lib/squid/unlinkd
    logfile_daemon ${folder}/usr/lib/squid/log_file_daemon`;
  writeFileSync(join(folder, "squid.conf"), config);

  const libraries = readdirSync(join(folder, "usr/lib")).map((name) => join(folder, "usr/lib", name));
  const env = { PATH: SYSTEM_PATH, LD_LIBRARY_PATH: libraries.join(":") };
  const program = join(
    folder,
    "usr/sbin",
    readdirSync(join(folder, "usr/sbin")).find((name) => name.startsWith("squid")) ?? "squid",
  );
  const args = [
    `--net=${namespace}`,
    program,
    "-N",
    "-d1",
    "-n",
    `bench${process.pid}`,
    "-f",
    join(folder, "squid.conf"),
  ];
  const child = spawn("nsenter", args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close");
  let output = "";
  child.stderr.on("data", (text) => {
    output += text;
  });
  async function stop() {
    child.kill("SIGINT");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  }
  await waitFor(
    "squid to listen",
    () => child.exitCode !== null || child.signalCode !== null || output.includes("Accepting HTTP"),
  );
  if (!output.includes("Accepting HTTP")) {
    await stop();
    throw new Error(`squid did not start:\n${output}`);
  }
  return { version: /version (\S+)/i.exec(output)?.[1] ?? "", pid: String(child.pid), stop };
}
