// Finds the engine that has a box. The current engine goes first, and no other is asked if it has the box.
import { setTimeout as sleep } from "node:timers/promises";
import { boxesAround, impliedBox } from "../../box/cli/choose-box.ts";
import type { Home } from "../../config/home.ts";
import { localSocketPath } from "../../engine/endpoint.ts";
import { isClusterHost } from "../../kubernetes/address.ts";
import { clusterAt } from "../../kubernetes/known.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { withTimeout } from "../../lib/wait.ts";
import { readLastSeen, type SeenBox } from "../last-seen.ts";
import {
  dialPod,
  type FleetEngine,
  identify,
  isAlone,
  isInUse,
  type ListedBox,
  listEngines,
  listedAt,
  listOn,
} from "./fleet.ts";

/** How long an engine that is not thought to have the box may keep the command from one that has it. */
const UNLIKELY_WITHIN_MS = 1500;
const CURRENT_WITHIN_MS = 30_000;
const POD_WITHIN_MS = 5000;

/** `searches` also asks the engines that did not have the box when they last answered. */
export type Wanted = { name?: string; folder: string; searches: boolean };
/** `failures` has the engines that might have had the box, and did not answer. `hasOthers` is for boxes that were not meant. */
type Outcome = {
  found?: ListedBox;
  failures: Failure[];
  hasOthers?: boolean;
  /** The other engines that were last seen with a box of the same name. */
  alsoOn?: string[];
};

/** The box that is meant when none is named. The current engine's go before others that match as well. */
export function chooseName(current: SeenBox[], elsewhere: SeenBox[], folder: string): string | undefined {
  const others = elsewhere.filter(({ name }, at) => elsewhere.findIndex((each) => each.name === name) === at);
  const nearest = boxesAround([...current, ...others], folder);
  const candidates = nearest.length > 0 ? nearest : [...current, ...others];
  const here = candidates.filter((box) => current.includes(box));
  return impliedBox(here.length > 0 ? here : candidates, folder)?.name;
}

async function onlyOne(found: ListedBox[]): Promise<ListedBox | undefined> {
  if (found.length < 2 || new Set(await Promise.all(found.map(identify))).size === 1) return found[0];
  throw usageFailure(
    `There is a box named "${found[0]?.name}" on each of ${found.map(({ host }) => host).join(" and ")}.`,
    "Set WALLEDBOX_ENGINE to the address of the one that you mean.",
  );
}

/** Where the box was last seen. An engine that does not answer may still have it, so no other takes its place. */
async function lookWhereSeen(home: Home, engines: FleetEngine[], name: string): Promise<ListedBox | undefined> {
  const cluster = engines.length === 1 && engines[0] ? clusterAt(engines[0]) : undefined;
  if (cluster) {
    // The usual case costs one connection to the pod, and no other request.
    const dialling = dialPod(cluster, name, AbortSignal.timeout(POD_WITHIN_MS));
    const reached = await withTimeout(POD_WITHIN_MS, dialling).catch(() => undefined);
    if (reached?.box.state === "running") return listedAt(cluster.address, reached, cluster);
  }
  const answers = await Promise.all(engines.map((known) => listOn(home, known)));
  const down = answers.find((answer) => answer instanceof Failure);
  if (down) throw new Failure(`The box "${name}" was last seen on an engine that is down. ${down.message}`, down);
  return onlyOne(answers.flatMap((answer) => (answer instanceof Failure ? [] : answer)).filter(isNamed(name)));
}

const isNamed = (name: string) => (box: SeenBox) => box.name === name;

/** Asks them all at once. When one has the box, the rest get a moment to say that they have one of that name too. */
async function search(home: Home, engines: FleetEngine[], name: string | undefined) {
  const [boxes, failures]: [ListedBox[], Failure[]] = [[], []];
  const over = new AbortController();
  await new Promise<void>((resolve, reject) => {
    const answers = engines.map(async (known) => {
      const answer = await listOn(home, known, { giveUp: over.signal });
      if (over.signal.aborted) return;
      if (answer instanceof Failure) return void failures.push(answer);
      boxes.push(...answer);
      if (name !== undefined && answer.some(isNamed(name)))
        sleep(UNLIKELY_WITHIN_MS, undefined, { signal: over.signal }).then(resolve, () => {});
    });
    Promise.all(answers).then(() => resolve(), reject);
  });
  over.abort();
  return { boxes, failures };
}

/** A script that sets one of these means that engine. None of them can name a cluster, so clusters stay in view. */
const PINNING_VARIABLES = ["DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINER_CONNECTION"];

async function enginesInView(home: Home, env: NodeJS.ProcessEnv): Promise<FleetEngine[]> {
  const { engines } = await listEngines(home);
  const isPinned = !env.WALLEDBOX_ENGINE && PINNING_VARIABLES.some((name) => env[name]);
  return engines.filter(({ isCurrent, host }) => !isPinned || isCurrent || isClusterHost(host));
}

/** Undefined if there is only the current engine. */
export async function locateBox(home: Home, wanted: Wanted): Promise<Outcome | undefined> {
  const engines = await enginesInView(home, process.env);
  if (isAlone(engines)) return undefined;
  const current = engines.find(({ isCurrent }) => isCurrent);
  const seenOn = (known?: FleetEngine) => (known ? readLastSeen(home, known.host) : []);
  const chooseAmong = (here: SeenBox[], elsewhere: SeenBox[]) =>
    wanted.name ?? chooseName(here, elsewhere, wanted.folder);
  // A namespace is shared, so its only box may be someone else's.
  const mayBeMeant = (host: string, box: SeenBox) =>
    wanted.name !== undefined || !isClusterHost(host) || boxesAround([box], wanted.folder).length > 0;
  let others = engines.filter((known) => known !== current);

  const likely = wanted.name ?? boxesAround(engines.flatMap(seenOn), wanted.folder)[0]?.name;
  const hasSeen = (name?: string) => (known?: FleetEngine) => name !== undefined && seenOn(known).some(isNamed(name));
  const withinMs = others.some(hasSeen(likely)) && !hasSeen(likely)(current) ? UNLIKELY_WITHIN_MS : CURRENT_WITHIN_MS;
  const answer = current ? await listOn(home, current, { withinMs, only: wanted.name }) : [];
  const [here, down] = answer instanceof Failure ? [[], answer] : [answer, undefined];
  // An engine that the owner named is never swapped for another one on this machine.
  if (down && current?.chosenBy) others = others.filter((known) => localSocketPath(known) === undefined);

  const seenElsewhere = others.flatMap((known) => seenOn(known).filter((box) => mayBeMeant(known.host, box)));
  const name = chooseAmong(down ? seenOn(current) : here, seenElsewhere);
  const failures = down && current && isInUse(current) ? [down] : [];
  if (name !== undefined) {
    if (down && hasSeen(name)(current)) return { failures: [down] };
    const [own, seenWith] = [here.find(isNamed(name)), others.filter(hasSeen(name))];
    if (own) return { found: own, failures: [], alsoOn: seenWith.map(({ host }) => host) };
    const found = await lookWhereSeen(home, seenWith, name);
    if (found) return { found, failures: [] };
  }
  if (!wanted.searches) return { failures };
  const searched = await search(home, others, wanted.name);
  const candidates = searched.boxes.filter((box) => mayBeMeant(box.host, box));
  const chosen = chooseAmong(here, candidates);
  const found = here.find(({ name }) => name === chosen);
  return {
    found: found ?? (await onlyOne(candidates.filter(({ name }) => name === chosen))),
    failures: [...failures, ...searched.failures],
    hasOthers: searched.boxes.length > 0,
  };
}
