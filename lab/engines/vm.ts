// Debian 13 under QEMU's software emulation, for what a namespace cannot have: its own kernel, systemd and a reboot.
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { connectEngine } from "../../src/engine/client.ts";
import { CACHE, CHECKOUT, type Machine } from "../layout.ts";
import { remove, system } from "../programs.ts";
import { backgroundProcess } from "../setup/background.ts";
import { waitFor } from "../support/wait.ts";
import { onMachine, socketOf, systemFolder } from "./machine.ts";
import type { Runner } from "./runner.ts";

const BOOT_WITHIN_MS = 20 * 60_000;
/** Docker's port in the guest, which QEMU forwards from the loopback of the lab's sealed namespace. */
const PORT = 2375;

const qemu = (machine: Machine) => backgroundProcess(machine.folder, "engine");
const relay = (machine: Machine) => backgroundProcess(machine.folder, "relay");
const share = (machine: Machine) => backgroundProcess(machine.folder, "share");
const monitorOf = (machine: Machine) => `${socketOf(machine)}.monitor`;

function makeDisk(machine: Machine, disk: string): void {
  console.error("Making the virtual machine's disk");
  const root = join(machine.folder, "root");
  remove(root);
  system("cp", ["-a", systemFolder(machine.engine), root]);
  system("cp", ["-R", join(CHECKOUT, "lab", "engines", "vm", "etc"), root]);
  writeFileSync(join(root, "etc", "resolv.conf"), `nameserver ${machine.nameserver}\n`);
  // Shared at the same path, as Colima and Docker Desktop share the owner's home.
  writeFileSync(join(root, "etc", "fstab"), `shared ${CACHE} virtiofs ro 0 0\n`);
  system("chroot", [root, "systemctl", "enable", "systemd-networkd.service"]);
  system("mke2fs", ["-qF", "-t", "ext4", "-d", root, `${disk}.new`, "30G"]);
  renameSync(`${disk}.new`, disk);
  remove(root);
}

export const vm: Runner = {
  isRunning: (machine) => qemu(machine).pid() !== undefined,
  async start(machine) {
    const [disk, root] = [join(machine.folder, "disk.img"), systemFolder(machine.engine)];
    if (!existsSync(disk)) makeDisk(machine, disk);
    const forward = [
      "socat",
      "-t86400",
      `UNIX-LISTEN:${socketOf(machine)},fork,unlink-early,backlog=128`,
      `TCP:127.0.0.1:${PORT}`,
    ];
    await relay(machine).start([...onMachine(machine), ...forward], {
      isReady: () => existsSync(socketOf(machine)),
    });
    const shareSocket = `${socketOf(machine)}.share`;
    const shared = [`--socket-path=${shareSocket}`, `--shared-dir=${CACHE}`, "--cache=never", "--sandbox=chroot"];
    await share(machine).start([...onMachine(machine), "/usr/libexec/virtiofsd", ...shared], {
      isReady: () => vm.isRunning(machine) || existsSync(shareSocket),
    });
    const options = {
      accel: "tcg,thread=multi,tb-size=1024",
      // Five-level paging would make each emulated page fault slower.
      cpu: "max,la57=off",
      smp: "2",
      m: "6G",
      display: "none",
      serial: "stdio",
      monitor: `unix:${monitorOf(machine)},server,nowait`,
      kernel: join(root, "vmlinuz"),
      initrd: join(root, "initrd.img"),
      append: "root=/dev/vda rw console=ttyS0 mitigations=off init_on_alloc=0 audit=0",
      drive: `file=${disk},format=raw,if=virtio,discard=on`,
      object: "memory-backend-memfd,id=memory,size=6G,share=on",
      numa: "node,memdev=memory",
      chardev: `socket,id=share,path=${shareSocket}`,
      device: "vhost-user-fs-pci,chardev=share,tag=shared",
      nic: `user,model=virtio-net-pci,ipv6=off,hostfwd=tcp:127.0.0.1:${PORT}-:${PORT}`,
    };
    const flags = Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]);
    await qemu(machine).start([...onMachine(machine), "qemu-system-x86_64", ...flags], {
      isReady: () => connectEngine({ host: `unix://${socketOf(machine)}` }),
      timeoutMs: BOOT_WITHIN_MS,
    });
  },
  async stop(machine) {
    if (vm.isRunning(machine)) {
      const monitor = connect(monitorOf(machine)).on("error", () => {});
      monitor.resume().write("system_powerdown\n");
      await waitFor("the virtual machine to shut down", () => !vm.isRunning(machine), BOOT_WITHIN_MS);
    }
    await relay(machine).stop("SIGTERM");
    await share(machine).stop();
  },
};
