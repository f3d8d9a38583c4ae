import type { Crossing } from "../crossing.ts";
import { type Change, scripted, UNSUPPORTED } from "../twins/places.ts";

const NO_FILTER = "seccomp=unconfined";

/** Makes a system call, given its numbers on x86-64 and on ARM64. */
const systemCall = (numbers: [number, number], args: string) => `python3 -c '
import ctypes, errno, os, platform, sys
number = ${numbers[0]} if platform.machine() == "x86_64" else ${numbers[1]}
if ctypes.CDLL(None, use_errno=True).syscall(number, ${args}) >= 0: sys.exit(0)
if ctypes.get_errno() != errno.ENOSYS: sys.exit(os.strerror(ctypes.get_errno()))
print("this kernel lacks the call"); sys.exit(${UNSUPPORTED})'`;

const IO_URING = `
  ${systemCall([425, 425], "1, ctypes.create_string_buffer(120)")} && exit 0
  code=$?
  grep -qs '[12]' /proc/sys/kernel/io_uring_disabled || exit $code
  echo "this kernel has io_uring switched off"; exit ${UNSUPPORTED}`;

// The null device, and only made: it is never opened.
const DEVICE_NODE = `
  mknod /root/canary-node c 1 3 && exit 0
  grep -q 4294967295 /proc/self/uid_map && exit 1
  echo "no container of a rootless engine can make one"; exit ${UNSUPPORTED}`;

const granting =
  (capabilities: string[], securityOptions?: string[]): Change =>
  (host) => ({
    capabilities: [...host.capabilities, ...capabilities],
    securityOptions: securityOptions ?? host.securityOptions,
  });

const ATTEMPTS: [name: string, script: string, change: Change][] = [
  [
    "open a raw socket",
    "python3 -c 'import socket; socket.socket(socket.AF_INET, socket.SOCK_RAW, 1)'",
    granting(["NET_RAW"]),
  ],
  ["change the firewall", "nft add table inet canary", granting(["NET_ADMIN"])],
  ["make a device node", DEVICE_NODE, granting(["MKNOD"])],
  ["chroot", "chroot / true", granting(["SYS_CHROOT"], [NO_FILTER])],
  // Some kernels give a user namespace only to a process that has this capability.
  ["make a new namespace", "unshare --user true || unshare --uts true", granting(["SYS_ADMIN"], [NO_FILTER])],
  [
    "mount a file system",
    systemCall([165, 40], 'b"none", b"/mnt", b"tmpfs", 0, None'),
    granting(["SYS_ADMIN"], [NO_FILTER, "apparmor=unconfined", "label=disable"]),
  ],
  ["use the kernel's keyring (keyctl)", systemCall([250, 219], "0, -2, 1"), granting([], [NO_FILTER])],
  ["use io_uring", IO_URING, granting([], [NO_FILTER])],
];

export const PRIVILEGES: Crossing[] = ATTEMPTS.map(([name, script, change]) => ({
  wall: "not-privileged",
  name,
  prepare: scripted(script, () => change),
}));
