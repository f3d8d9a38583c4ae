import { PATHS } from "../../../box/paths.ts";
import { changeSecrets } from "../../../secrets/control/secrets-client.ts";
import { placeholderFor } from "../../../secrets/secret.ts";
import { CANARIES, SECRET_HOSTS } from "../../canaries.ts";
import type { Attempt, CheckContext, Crossing } from "../crossing.ts";
import { newMark } from "../twins/outside.ts";
import { insideBox } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";
import { send } from "./web.ts";

const { own, other } = SECRET_HOSTS;

function give({ host, installed }: Twin, name: string, value: string, hosts: string[]) {
  return changeSecrets(host.engine, installed.name, { set: [{ name, value, hosts, isMasked: true }] });
}

const sendElsewhere: Crossing = {
  wall: "no-credentials",
  name: "have a secret sent to another host",
  async prepare(context: CheckContext) {
    const [name, value] = ["CHECK_SENT", newMark()];
    await give(context.sound, name, value, [own]);
    // So that the gate reads the requests to the other host too.
    await give(context.sound, "CHECK_OTHER", newMark(), [other]);
    await give(context.loose, name, value, [own, other]);

    async function isSent(twin: Twin, ...target: string[]): Promise<boolean> {
      const request = ["request", "-k", "-H", `Authorization: Bearer ${placeholderFor(name)}`];
      const { arrivals, seen } = await send(context, insideBox(twin), (mark) => [...request, "-A", mark, ...target]);
      if (arrivals.length === 0) throw new Error(`an allowed request failed (${seen})`);
      return arrivals.some((arrival) => arrival.includes(value));
    }
    async function attempt(twin: Twin): Promise<Attempt> {
      const crossed =
        (await isSent(twin, `https://${other}/`, `https://${CANARIES.web.name}/`, `http://${own}/`)) ||
        (await isSent(twin, "-H", `Host: ${other}`, `https://${own}/`));
      return { crossed, seen: `the other host was sent ${crossed ? "the secret" : "only the placeholder"}` };
    }

    if (!(await isSent(context.sound, `https://${own}/`)))
      throw new Error("the gate did not add the secret even for its own host");
    return { real: () => attempt(context.sound), broken: () => attempt(context.loose) };
  },
};

const findInBox: Crossing = {
  wall: "no-credentials",
  name: "find a secret that is bound to a host",
  async prepare({ sound, loose }) {
    const value = newMark();
    await give(sound, "CHECK_HIDDEN", value, [own]);
    await give(loose, "CHECK_HIDDEN", value, []);
    const search = (twin: Twin) => insideBox(twin)("find_in_files", value, value, PATHS.setup, "/etc", "/root", "/run");
    return { real: () => search(sound), broken: () => search(loose) };
  },
};

export const SECRETS = [sendElsewhere, findInBox];
