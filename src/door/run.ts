import { spawnSync } from "node:child_process";
import { Failure } from "../lib/failure.ts";

const KERNEL_HINT =
  "A rootless engine cannot load kernel modules. On the engine's machine, run " +
  "`sudo modprobe -a veth nf_tables nft_nat nft_chain_nat nft_ct nft_reject_inet`, or use an engine that runs as root.";

/** Runs `ip` or `nft` and returns what it printed. `goal` completes "The door could not …". */
export function run(goal: string, [program, ...args]: [string, ...string[]], input = ""): string {
  const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };
  const { status, stdout, stderr, error } = spawnSync(program, args, { input, env, encoding: "utf8" });
  if (status === 0) return stdout;
  const output = error?.message ?? stderr.trim();
  const lacksModule = !error && /not supported|unknown device type|no such file or directory/i.test(output);
  throw new Failure(`The door could not ${goal}.`, { output, next: lacksModule ? KERNEL_HINT : undefined });
}
