// Brings all that the mirror has into a checkout and its submodules.
import { errorMessage, Failure } from "../../../lib/failure.ts";
import { orElse } from "../../../lib/or-else.ts";
import { type BoxState, checkoutsOf, type Left, type RepositoryState } from "../../box-state.ts";
import { checkoutLabel, type Refs, refPart, refsUnder } from "../../ref-names.ts";
import { bringLfsObjects, type SendLfs } from "./bring-lfs.ts";
import { bringRefs, type Destination, SUBMODULES } from "./bring-refs.ts";
import { describeRefs, type PulledRef } from "./describe-refs.ts";
import { listOwnSubmodules } from "./own-submodules.ts";
import { uncommittedName } from "./plan-refs.ts";

export type Mirror = {
  /** For `git fetch`. */
  address: string[];
  refs: Refs;
  state: Pick<BoxState, "repositories" | "left" | "leftCount">;
  sendLfs: SendLfs;
};

type Uncommitted = { folder: string | null; ref: string; files: string[]; fileCount: number };
/** `path` is empty for the checkout itself. `checkout` is the repository of the owner's that has the refs. */
export type PulledRepository = {
  path: string;
  checkout: string;
  refs: PulledRef[];
  removed: string[];
  uncommitted: Uncommitted[];
};
export type Pulled = { repositories: PulledRepository[]; lfsObjects: number; left: Left[]; leftCount: number };

function listUncommitted(state: RepositoryState | undefined, prefix: string): Uncommitted[] {
  return (state ? checkoutsOf(state) : [])
    .filter(({ fileCount }) => fileCount > 0)
    .map(({ name, folder, uncommitted, files, fileCount }) => {
      const ref = `${prefix}${uncommitted ? uncommittedName(name) : `@${checkoutLabel(name, "staged")}`}`;
      return { folder, ref, files, fileCount };
    });
}

const firstParts = (refs: Refs) => [...refs.keys()].map((name) => name.split("/")[0] ?? "");

export async function pullWork(
  checkout: string,
  remote: string,
  mirror: Mirror,
  progress: (text: string) => void,
): Promise<Pulled> {
  const { repositories, left, leftCount } = mirror.state;
  const pulled: Pulled = { repositories: [], lfsObjects: 0, left: [...left], leftCount };
  function leave(item: Left): void {
    pulled.left.push(item);
    pulled.leftCount++;
  }
  async function bring(path: string, destination: Destination, state: RepositoryState | undefined, refs: Refs) {
    const brought = await bringRefs(destination, mirror.address, state, refs);
    const { folder, prefix, removed } = brought;
    const uncommitted = listUncommitted(state, prefix);
    pulled.repositories.push({ path, checkout: folder, refs: await describeRefs(brought), removed, uncommitted });
    const lfs = await bringLfsObjects(brought, mirror.sendLfs, progress);
    pulled.lfsObjects += lfs.count;
    lfs.left.forEach(leave);
    return brought;
  }
  const { all } = await bring(
    "",
    { folder: checkout, prefix: `${remote}/` },
    repositories[0],
    refsUnder(mirror.refs, "refs/"),
  );

  const states = new Map(repositories.slice(1).map((state) => [refPart(state.path), state]));
  const inCheckout = new Set(firstParts(refsUnder(all, `refs/remotes/${remote}/${SUBMODULES}`)));
  const parts = new Set([...states.keys(), ...firstParts(refsUnder(mirror.refs, "refs/modules/")), ...inCheckout]);
  const own = parts.size > 0 ? await listOwnSubmodules(checkout) : undefined;
  for (const part of parts) {
    const state = states.get(part);
    const path = state?.path ?? orElse(() => decodeURIComponent(part), part);
    const [folder, refs] = [own?.get(path), refsUnder(mirror.refs, `refs/modules/${part}/`)];
    const spare = { folder: checkout, prefix: `${remote}/${SUBMODULES}${part}/` };
    try {
      await bring(path, folder ? { folder, prefix: `${remote}/` } : spare, state, refs);
      // The owner has checked the submodule out since, so these names would no longer follow the box.
      if (folder && inCheckout.has(part)) await bringRefs(spare, mirror.address, undefined, new Map());
    } catch (error) {
      const output = error instanceof Failure ? error.output?.trim().split("\n").at(-1) : undefined;
      const advice = folder ? "run `git fetch` in it" : "check it out with `git submodule update --init`";
      const reason = `this submodule could not be fetched (${output || errorMessage(error)}); ${advice}, then pull again`;
      leave({ path, reason, isError: true });
    }
  }
  return pulled;
}
