// The walls that the box's container itself is. Each attempt is also made in a twin that lacks the wall, where it
// must succeed, or its failure in the box would show nothing.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { boxNamed, startBox } from "../support/box.ts";
import { scratchFolder } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";

const box = boxNamed();
const inspect = async (part) => JSON.parse(await succeeds(docker(["inspect", box.container(part)])))[0];
const hostFolder = scratchFolder();
let image = "";

beforeAll(async () => {
  writeFileSync(join(hostFolder, "canary"), "");
  await startBox({ name: box.name, walls: { limits: { memory: "512m", processes: 200, cpus: 1 } } });
  image = (await inspect("box")).Config.Image;
});
afterAll(() => box.destroy());

const python = (code) => `python3 -c 'import ctypes, os, platform, socket, sys; ${code}'`;
const systemCall = (call) =>
  python(
    `c = ctypes.CDLL(None, use_errno=True); x86 = platform.machine() == "x86_64"; ${call} < 0 and sys.exit(os.strerror(ctypes.get_errno()))`,
  );
const NO_FILTER = ["--security-opt", "seccomp=unconfined"];
const NOT_PERMITTED = "Operation not permitted";
const READ_ONLY = "Read-only file system";

test.each([
  ["a file of the host's", `cat ${hostFolder}/canary`, "No such file", ["-v", `${hostFolder}:${hostFolder}:ro`]],
  ["a raw socket", python("socket.socket(socket.AF_INET, socket.SOCK_RAW, 1)"), NOT_PERMITTED, []],
  ["a device node", "mknod /tmp/null c 1 3", NOT_PERMITTED, []],
  ["chroot", "chroot / true", NOT_PERMITTED, []],
  ["a new namespace", "unshare --user true", NOT_PERMITTED, NO_FILTER],
  [
    "a mount",
    systemCall('c.mount(b"none", b"/mnt", b"tmpfs", 0, None)'),
    NOT_PERMITTED,
    [...NO_FILTER, "--cap-add", "SYS_ADMIN", "--security-opt", "apparmor=unconfined"],
  ],
  ["the keyring", systemCall("c.syscall(250 if x86 else 219, 0, -2, 1)"), NOT_PERMITTED, NO_FILTER],
  ["io_uring", systemCall("c.syscall(425, 1, ctypes.create_string_buffer(120))"), NOT_PERMITTED, NO_FILTER],
  ["a change to the firewall", "nft add table inet twin", NOT_PERMITTED, ["--cap-add", "NET_ADMIN"]],
  ["a write to walledbox's folder", "touch /walledbox/new", READ_ONLY, []],
  ["a write to the programs", "touch /walledbox/programs/new", READ_ONLY, []],
  ["a write to the managed settings", "touch /etc/claude-code/new", READ_ONLY, []],
  ["a write to the log", "touch /walledbox/log/new", READ_ONLY, []],
  ["moving walledbox's folder aside", "mv /walledbox /aside", "Device or resource busy", []],
  ["memory past the cap", python('b"x" * (600 << 20)'), "Killed", ["--memory", "1g"]],
  [
    "processes past the cap",
    python(
      "import threading as t, time; [t.Thread(target=time.sleep, args=[60], daemon=True).start() for _ in range(250)]",
    ),
    "can't start new thread",
    ["--pids-limit", "400"],
  ],
])("%s is refused in the box, and works without the wall", async (_name, attempt, refusal, withoutWall) => {
  await succeeds(docker(["run", "--rm", "--network", "none", ...withoutWall, image, "bash", "-c", attempt]));
  const { code, stderr } = await box.wreck(`${attempt}; code=$?; rm -rf /aside; exit $code`);
  expect(stderr).toContain(refusal);
  expect(code).not.toBe(0);
});

test("the kernel holds the CPU cap, and counts swap with memory", async () => {
  const v1 = "cd /sys/fs/cgroup; cat cpu/cpu.cfs_quota_us memory/memory.memsw.limit_in_bytes";
  const v2 = "cd /sys/fs/cgroup; cut -d' ' -f1 cpu.max; echo $(($(cat memory.max) + $(cat memory.swap.max)))";
  const read = `if [ -e /sys/fs/cgroup/cpu.max ]; then ${v2}; else ${v1}; fi`;
  expect(await succeeds(box.sh(read))).toBe(`100000\n${512 * 1024 ** 2}`);
});

test("the agent's code, the credentials and the engine's socket are in three different parts", async () => {
  const holdings = async (part) => {
    const { Mounts, HostConfig } = await inspect(part);
    return {
      network: HostConfig.NetworkMode.replace(/:.*/, ""),
      hostPaths: Mounts.filter(({ Type }) => Type === "bind").length,
      credentials: Mounts.some(({ Name }) => Name === "walledbox-credentials"),
      workspace: Mounts.some(({ Destination }) => Destination === "/workspace"),
      restarts: HostConfig.RestartPolicy.Name !== "no",
    };
  };
  const nothing = { network: "none", hostPaths: 0, credentials: false, workspace: false, restarts: false };
  expect(await holdings("box")).toEqual({ ...nothing, workspace: true });
  expect(await holdings("gate")).toEqual({ ...nothing, network: "bridge", credentials: true });
  expect(await holdings("door")).toEqual({ ...nothing, network: "container" });
  expect(await holdings("warden")).toEqual({ ...nothing, hostPaths: 3, restarts: true });
  const status = await succeeds(
    docker(["exec", box.container("gate"), "grep", "-E", "^(Uid|CapBnd)", "/proc/1/status"]),
  );
  expect(status).toMatch(/^Uid:\s+10001\s.*\nCapBnd:\s+0+$/);
});

test("root still does what root does", async () => {
  const work = `set -e
    useradd -m dev; echo 'dev ALL=NOPASSWD: ALL' >/etc/sudoers.d/dev; su dev -c 'sudo id -un'
    echo 'int main(){return 0;}' | cc -x c -o /tmp/a - && /tmp/a
    ${python('socket.create_server(("::1", 80), family=socket.AF_INET6); print(socket.gethostbyname("box"))')}
    touch /run/lock/held; dpkg-query -W -f 'dpkg knows git\\n' git`;
  expect(await succeeds(box.sh(work))).toBe("root\n10.213.0.2\ndpkg knows git");
});

test("walledbox's own commands in the box need none of the box's Node", async () => {
  const help = await succeeds(
    box.wreck("rm -rf /usr/bin/node /usr/share/nodejs /usr/lib/*/libnode.so*; walledbox --help"),
  );
  expect(help).toContain("why");
});
