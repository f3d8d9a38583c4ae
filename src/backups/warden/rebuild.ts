import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { pickBoxImage } from "../../box/spec.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { saveImage } from "../control/images.ts";
import { runTask } from "../control/run-task.ts";
import { type LayerPart, planLayerRestore, stageContainer } from "../control/stage-container.ts";
import { accountsSchema } from "../job-task.ts";
import type { Rebuilt } from "../protocol.ts";
import { refuseWhilePending } from "./backups.ts";
import { changeBox } from "./change.ts";
import { ownSnapshots, type RecoveryContext } from "./context.ts";
import installScript from "./install-packages.sh?raw";
import { describeWayBack } from "./restore.ts";

const INSTALL_WITHIN_MS = 60 * 60_000;

/** Installs the packages that a rebuild carries over. It is run again by the next warden if it is cut short. */
export async function installCarried(context: RecoveryContext): Promise<Pick<Rebuilt, "packages" | "missingPackages">> {
  const names = context.state().packagesToInstall ?? [];
  if (names.length === 0) return { packages: [], missingPackages: [] };
  await context.bringUp();
  context.progress("Installing the packages that were added");
  const box = context.engine.box(context.installed.name);
  const spec = { command: ["sh", "-c", installScript], env: { ...BOX_ENVIRONMENT, DEBIAN_FRONTEND: "noninteractive" } };
  const options = { input: `${names.join("\n")}\n`, signal: AbortSignal.timeout(INSTALL_WITHIN_MS) };
  const { stdout, exitCode } = await box.exec(spec, options);
  const said = (word: string) => names.filter((name) => stdout.split("\n").includes(`${word} ${name}`));
  const missingPackages = exitCode === 0 ? said("lacks") : names;
  context.remember({ packagesToInstall: undefined });
  if (missingPackages.length > 0) {
    const text = `After the rebuild, apt could not install: ${shortened(missingPackages.join(", "), 500)}.`;
    context.journal.record({ type: "note", topic: "recovery", text, forAgent: true });
  }
  return { packages: said("has"), missingPackages };
}

/** Gives the box a fresh system from the installed image, with its accounts, settings and added packages. */
export async function rebuild(context: RecoveryContext): Promise<Rebuilt> {
  refuseWhilePending(context);
  const { engine, installed } = context;
  let leftBehind: string[] = [];
  const undo = await changeBox(context, "rebuild", async (old) => {
    if (!old) throw new Failure("No snapshot was taken, so nothing was changed.");
    const [fresh] = await engine.images.list(pickBoxImage(installed));
    // With no container on it, the old image would go with the engine's next prune, and the way back with it.
    if (old.layer && fresh !== `sha256:${old.image}`) await saveImage(context, old.image);

    // A wrecked /etc is not carried over.
    const source = ownSnapshots(context).findLast(({ good }) => good);
    const settings = (snapshot: typeof old): LayerPart => ({ snapshot, selection: { part: "settings" } });
    const saved = source && source.id !== old.id ? [source, old] : [old];
    const plans = await Promise.all(
      saved.filter(({ layer }) => layer).map((snapshot) => planLayerRestore(context, settings(snapshot))),
    );
    leftBehind = plans.at(-1)?.strays ?? [];
    const accounts = accountsSchema.parse(await runTask(context, { type: "carry-accounts", snapshot: source ?? old }));
    const parts = source ? [settings(source)] : [];
    if (source?.id !== old.id) {
      const origin = source ? `the snapshot ${source.id}` : "nowhere";
      context.progress(`The system was not working, so changes in /etc and accounts come from ${origin}`);
      leftBehind = [...leftBehind, "/etc"];
    }
    const packages = [...plans.flatMap((plan) => plan.packages), ...(context.state().packagesToInstall ?? [])];
    const left = leftBehind.length > 0 ? ` Not carried over: ${shortened(leftBehind.join(", "), 500)}.` : "";
    return {
      container: await stageContainer(context, { image: pickBoxImage(installed), parts, accounts }),
      packages: [...new Set(packages)],
      note:
        "The owner rebuilt the box's system. The volumes are as they were, and packages, accounts, services and " +
        `changes in /etc were carried over.${left}${describeWayBack(old)}`,
    };
  });
  return { undo, leftBehind, ...(await installCarried(context)) };
}
