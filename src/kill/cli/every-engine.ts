import type { Home } from "../../config/home.ts";
import { type Endpoint, isDockerChosen, ownerEndpoint } from "../../engine/endpoint.ts";
import { daemonEndpoint, daemonPid } from "../../engine/private/daemon.ts";
import { errorMessage } from "../../lib/failure.ts";
import { readStoredText } from "../../lib/state-file.ts";
import { engineRecord, engineRecords } from "../control/known-engines.ts";

/** `record` is the file that remembers it, if a box was started on it. */
export type KnownEngine = Endpoint & { record?: string; isPodman?: boolean };

/** The current engine and all that boxes were started on. A broken setting or record hides none of the others. */
export function everyEngine(home: Home, env: NodeJS.ProcessEnv): { engines: KnownEngine[]; problems: string[] } {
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
  for (const record of engineRecords(home)) {
    const name = `${engineRecord.name} (${record}, which \`walledbox start\` on that engine writes again)`;
    add(() => ({ ...engineRecord.parse(readStoredText(record) ?? "", name), record }));
  }
  add(() => {
    const owners = ownerEndpoint(env);
    return !isDockerChosen(owners) && daemonPid(home.engine) !== undefined ? daemonEndpoint(home.engine) : owners;
  });
  return { engines: [...engines.values()], problems };
}

export function forgetAdvice({ record }: KnownEngine): string {
  return record ? ` If that engine no longer exists, delete ${record}.` : "";
}
