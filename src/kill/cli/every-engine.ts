import type { Home } from "../../config/home.ts";
import { type Endpoint, ownerEndpoint } from "../../engine/endpoint.ts";
import { currentEndpoint } from "../../engine/locate.ts";
import { kubeconfigVariables } from "../../kubernetes/kubectl.ts";
import { errorMessage } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { readStoredText } from "../../lib/state-file.ts";
import { engineRecord, engineRecords, hasClusterSettings } from "../control/known-engines.ts";

/** `record` is the file that remembers it, if a box was started on it. */
export type KnownEngine = Endpoint & { record?: string; isPodman?: boolean };

/** A Docker context can be removed, or pointed at another engine. The address then still leads to the boxes. */
function withoutStaleContext(known: KnownEngine): KnownEngine {
  const { host, variables } = known;
  if (!variables?.DOCKER_CONTEXT || orElse(() => ownerEndpoint(variables).host, "") === host) return known;
  return { ...known, variables: { ...variables, DOCKER_CONTEXT: "", DOCKER_HOST: host } };
}

/** The current engine, those on record and the configured clusters. A broken setting or record hides no other. */
export async function everyEngine(home: Home, env: NodeJS.ProcessEnv) {
  const engines = new Map<string, KnownEngine>();
  const problems: string[] = [];
  function add(find: () => KnownEngine | undefined): void {
    try {
      const engine = find();
      if (engine) engines.set(engine.host, { ...engines.get(engine.host), ...engine });
    } catch (error) {
      problems.push(errorMessage(error));
    }
  }
  if (hasClusterSettings(home)) {
    const { readAllSettings } = await import("../../kubernetes/settings.ts");
    // Given here, so that a start records which kubeconfig it used.
    const variables = kubeconfigVariables(env);
    try {
      for (const host of Object.keys(readAllSettings(home))) engines.set(host, { host, variables });
    } catch (error) {
      problems.push(errorMessage(error));
    }
  }
  for (const record of engineRecords(home)) {
    const name = `${engineRecord.name} (${record}, which \`walledbox start\` on that engine writes again)`;
    add(() => withoutStaleContext({ ...engineRecord.parse(readStoredText(record) ?? "", name), record }));
  }
  add(() => currentEndpoint(home.engine, env));
  return { engines: [...engines.values()], problems };
}

export function forgetAdvice({ record, host }: KnownEngine): string {
  return record ? ` If that engine no longer exists, run \`walledbox engine forget ${shellWord(host)}\`.` : "";
}
