import { delimiter, resolve } from "node:path";
import { errorMessage, Failure } from "../lib/failure.ts";
import { plainLine, shortened } from "../lib/plain-text.ts";
import { runProgram } from "../lib/program.ts";
import { type ClusterAddress, formatClusterAddress } from "./address.ts";

/** What leads kubectl to a cluster. */
export type ClusterAccess = ClusterAddress & { variables?: Record<string, string> };

export type KubectlOptions = { input?: string; signal?: AbortSignal; allow?: number[] };

/** The owner's kubeconfig, in a form that means the same in any folder. Empty stands for kubectl's default. */
export function kubeconfigVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const paths = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return { KUBECONFIG: paths.map((path) => resolve(path)).join(delimiter) };
}

export function kubectlCommand({ context, namespace, variables }: ClusterAccess, args: string[]) {
  return {
    args: [`--context=${context}`, `--namespace=${namespace}`, ...args],
    env: { ...process.env, ...variables },
  };
}

/** kubectl's own words for a failure, without the log lines that it repeats before them. */
export function kubectlReason(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => line.trim() !== "" && !/^([EWI]\d{4} |Warning: )/.test(line));
  return shortened(plainLine([...new Set(lines)].join(" ")), 1000).replace(/\.$/, "");
}

/** Runs kubectl with the owner's own kubeconfig, so that its login plugins work. Gives its output. */
export async function kubectl(access: ClusterAccess, words: string[], options: KubectlOptions = {}): Promise<string> {
  const { args, env } = kubectlCommand(access, ["--request-timeout=20s", ...words]);
  try {
    return String(await runProgram("kubectl", args, { ...options, env }));
  } catch (error) {
    if (!(error instanceof Failure && error.output)) throw error;
    const address = formatClusterAddress(access);
    throw new Failure(`kubectl failed on ${address}: ${kubectlReason(error.output)}.`, {
      next: `Run \`walledbox doctor --on ${address}\`.`,
    });
  }
}

/** Someone else changed the object after it was read. */
export const isConflict = (error: unknown) => errorMessage(error).includes("has been modified");
