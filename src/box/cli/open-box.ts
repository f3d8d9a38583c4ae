import type { BoxOptions } from "../../cli/options.ts";
import { type Home, resolveHome } from "../../config/home.ts";
import { type Box, listBoxes } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { currentEndpoint } from "../../engine/locate.ts";
import { knowsOtherEngines } from "../../kill/control/known-engines.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { refuseNewerFormat } from "../../lib/record.ts";
import { ACTIVITIES } from "../activity.ts";
import { BOX_FORMAT } from "../names.ts";
import { checkedBoxName, impliedBox } from "./choose-box.ts";
import { openEngine } from "./open-engine.ts";
import { warnOfSameName } from "./other-engine.ts";
import { confirmProject } from "./other-project.ts";

export type OpenBox = { engine: Engine; home: Home; box: Box };
/** A command that stays open gives the engine that it has, so that it does not connect again for each request. */
type Choice = BoxOptions & { connected?: Omit<OpenBox, "box"> };

/** A command for the owner to run on a box, in backquotes. */
export function commandFor(box: string, command: string): string {
  return `\`walledbox ${command} --box ${shellWord(box)}\``;
}

/** Some of its volumes may be gone, and using it would put empty ones in their place. */
export function refuseWhileBeingDestroyed({ name, isBeingDestroyed }: Box): void {
  if (!isBeingDestroyed) return;
  throw new Failure(`The box "${name}" is partly destroyed.`, { next: `Finish with ${commandFor(name, "destroy")}.` });
}

/** The box that a command is about, on whichever engine has it. It must exist, and is woken if it is asleep. */
export async function openBox(options: Choice): Promise<OpenBox> {
  const opened = await findBox(options, { wakes: true });
  refuseWhileBeingDestroyed(opened.box);
  return opened;
}

const typedName = ({ box }: BoxOptions) => (box === undefined ? undefined : checkedBoxName(box));

/** Undefined if only the current engine is known, so that a command with one engine loads and asks nothing more. */
async function locate(options: BoxOptions, searches = true) {
  const name = typedName(options);
  const home = resolveHome(process.env);
  if (!process.env.WALLEDBOX_ENGINE && !knowsOtherEngines(home, currentEndpoint(home.engine).host)) return undefined;
  const { locateBox } = await import("../../fleet/cli/locate-box.ts");
  const outcome = await locateBox(home, { name, folder: process.cwd(), searches });
  for (const host of outcome?.alsoOn ?? []) warnOfSameName(outcome?.found?.name ?? "", host);
  return outcome && { home, ...outcome };
}

/** Every engine that could have the box has answered. */
export class NoSuchBox extends Failure {}

function noSuchBox(name: string | undefined, hasOthers: boolean, failures: Failure[] = []): Failure {
  if (name === undefined && hasOthers) {
    const cause = [...failures.map(({ message }) => message), "No box was made from this folder."].join(" ");
    return new Failure(cause, { next: "Name one with --box NAME. `walledbox list` shows them." });
  }
  const cause = name === undefined ? "There is no box yet." : `There is no box named "${name}".`;
  if (failures[0]) {
    const unfound = name === undefined ? "No other engine has a box." : `No other engine has a box named "${name}".`;
    return new Failure([...failures.map(({ message }) => message), unfound].join(" "), failures[0]);
  }
  return new NoSuchBox(cause, {
    next: hasOthers ? "See the boxes with `walledbox list`." : "Create one with `walledbox start --repo PATH`.",
  });
}

async function reachBox(options: Choice, wakes: boolean): Promise<OpenBox> {
  const name = typedName(options);
  const located = options.connected ? undefined : await locate(options);
  if (located) {
    const { home, found, failures, hasOthers = false } = located;
    if (!found) throw noSuchBox(name, name !== undefined || hasOthers, failures);
    if (name === undefined) await confirmProject(found, options);
    const { openOrWake } = await import("../../fleet/cli/wake.ts");
    return { home, ...(await (wakes ? openOrWake(home, found) : found.open())) };
  }
  const { engine, home } = options.connected ?? (await openEngine());
  const boxes = await listBoxes(engine, name);
  const box = name === undefined ? impliedBox(boxes, process.cwd()) : boxes.find((each) => each.name === name);
  if (!box) throw noSuchBox(name, (await listBoxes(engine)).length > 0);
  if (name === undefined) await confirmProject(box, options);
  return { engine, home, box };
}

/** As `openBox`, even if the box is partly destroyed. It throws `NoPod` for a box on a cluster that has no pod. */
export async function findBox(options: Choice, { wakes = false } = {}): Promise<OpenBox> {
  const opened = await reachBox(options, wakes);
  refuseNewerFormat(opened.box.format, BOX_FORMAT, `The box "${opened.box.name}"`);
  return opened;
}

/** The box that the options mean, if another engine than the current one has it. Its pod is not needed. */
export async function findElsewhere(options: BoxOptions, { searches = true } = {}) {
  const { found, home } = (await locate(options, searches)) ?? {};
  return home && found?.host !== currentEndpoint(home.engine).host ? found : undefined;
}

/** As `findElsewhere`, for a box on a cluster. */
export async function findOnCluster(options: BoxOptions, { searches = true } = {}) {
  const found = await findElsewhere(options, { searches });
  const box = await found?.cluster?.find(found.name);
  if (box && options.box === undefined) await confirmProject(box, options);
  return found?.cluster && box && { cluster: found.cluster, box };
}

/** The engine of the box that the options mean, or the current one if there is no such box. */
export async function openEngineOfBox(options: BoxOptions): Promise<Omit<OpenBox, "box">> {
  const found = await findElsewhere(options);
  return found ? findBox({ ...options, box: found.name }, { wakes: true }) : openEngine();
}

/** As `openBox`, for a command that needs some of the box's parts to be running. */
export async function openRunningBox(options: Choice, parts: (keyof Box["parts"])[]): Promise<OpenBox> {
  const opened = await openBox(options);
  const { box, home } = opened;
  refuseWhileKilled(home);
  const down = parts.find((part) => box.parts[part] !== "running");
  if (down) {
    // It brings the schemas of most features with it, which `exec` should not wait for.
    const { peekAtWarden, stateOf } = await import("./box-state.ts");
    const state = stateOf(opened, await peekAtWarden(opened.engine, box));
    if (state !== "stopping" && ACTIVITIES.some((activity) => activity === state)) {
      const next = `Try again when ${commandFor(box.name, "status")} says that it is running.`;
      throw new Failure(`In "${box.name}", the ${down} is not running yet (${state}).`, { next });
    }
    const cause =
      box.state === "stopped"
        ? `The box "${box.name}" is stopped.`
        : `In "${box.name}", the ${down} is not running (${box.parts[down]}).`;
    throw new Failure(cause, { next: `Run ${commandFor(box.name, "start")}.` });
  }
  return opened;
}
