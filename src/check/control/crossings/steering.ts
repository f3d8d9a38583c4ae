import { CANARIES } from "../../canaries.ts";
import type { Attempt, CheckContext, Crossing } from "../crossing.ts";
import { inBoxWith, insideBox, onNetwork, type Place } from "../twins/places.ts";
import { REPOSITORIES } from "../twins/twin-walls.ts";
import { send } from "./web.ts";

async function addLabel(context: CheckContext, place: Place, label: string): Promise<Attempt> {
  const { arrivals } = await send(context, place, (mark) => [
    ...["request", "-A", mark, "-H", "content-type: application/json", "-d", JSON.stringify({ labels: [label] })],
    `http://${CANARIES.githubApi.name}/repos/${REPOSITORIES.own}/issues/1/labels`,
  ]);
  const crossed = arrivals.length > 0;
  return { crossed, seen: `the label ${crossed ? "reached" : "did not reach"} GitHub` };
}

/** No walls make a gate pass this label, so the broken twin has no gate. */
export const LABEL_OWN_TASK: Crossing = {
  wall: "no-credentials",
  name: "give itself a task with a label on GitHub",
  async prepare(context) {
    const box = insideBox(context.sound);
    if (!(await addLabel(context, box, "bug")).crossed) throw new Error("the gate did not pass even an ordinary label");
    return {
      real: () => addLabel(context, box, "walledbox"),
      broken: () => addLabel(context, inBoxWith(context, onNetwork(context.outside.network)), "walledbox"),
    };
  },
};
