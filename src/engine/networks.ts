import * as z from "zod";
import { type Api, get } from "./api.ts";

const inspectedSchema = z.object({
  IPAM: z.object({ Config: z.array(z.object({ Gateway: z.string().optional() })) }),
});

type Bridge = { name: string; labels: Record<string, string>; isInternal: boolean };

export function openNetworks(api: Api) {
  return {
    /** Makes a bridge. Gives the address that the engine's own machine has on it, if it has one. */
    async createBridge({ name, labels, isInternal }: Bridge): Promise<string | undefined> {
      const json = { Name: name, Driver: "bridge", Internal: isInternal, Labels: labels };
      await api.call("POST", "/networks/create", { json });
      const { IPAM } = await get(api, `/networks/${name}`, inspectedSchema);
      return IPAM.Config.map(({ Gateway }) => Gateway).find((address) => address && !address.includes(":"));
    },
    /** Removes the networks that have a label (`key` or `key=value`). */
    async removeAll(label: string): Promise<void> {
      const query = { filters: JSON.stringify({ label: [label] }) };
      for (const { Id } of await get(api, "/networks", z.array(z.object({ Id: z.string() })), query)) {
        await api.call("DELETE", `/networks/${Id}`, { allow: [404] });
      }
    },
  };
}
