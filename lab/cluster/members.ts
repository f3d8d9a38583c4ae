// The control plane and the nodes. Each is one tree of processes in namespaces of its own: see files/boot.sh.
import { join } from "node:path";
import { systemFolder } from "../engines/machine.ts";
import { backgroundProcess } from "../setup/background.ts";
import { makeCgroups, removeCgroups } from "../setup/cgroups.ts";
import { within } from "../setup/network.ts";
import { type Cluster, SERVICE_RANGE } from "./layout.ts";
import { KUBERNETES_PROGRAMS } from "./programs.ts";

type Member = { name: string; address: string; podRange?: string };

/** When the first process of a PID namespace ends, the kernel ends all the others. */
const UNSHARE = ["unshare", "--pid", "--fork", "--kill-child", "--mount", "--mount-proc", "--uts", "--ipc"];

export async function startMember(cluster: Cluster, member: Member, isReady: () => unknown): Promise<void> {
  const { name, address, podRange } = member;
  const tree = backgroundProcess(cluster.folder, name);
  const cgroups: string[] = [];
  if (tree.pid() === undefined) {
    await removeCgroups(cluster.namespace(name));
    cgroups.push(...makeCgroups(cluster.namespace(name)));
  }
  const boot = [join(cluster.folder, "boot.sh"), name, address, systemFolder("kubernetes"), KUBERNETES_PROGRAMS];
  await tree.start([...within(cluster.namespace(name)), ...UNSHARE, ...boot, ...cgroups], {
    env: { SERVICE_RANGE, POD_RANGE: podRange },
    isReady,
    timeoutMs: 300_000,
  });
}

/** Ends it as a power cut does. */
export async function stopMember(cluster: Cluster, member: Member): Promise<void> {
  await backgroundProcess(cluster.folder, member.name).stop();
  await removeCgroups(cluster.namespace(member.name));
}
