import * as z from "zod";
import type { Api } from "./api.ts";

const inspectedSchema = z.object({
  IPAM: z.object({ Config: z.array(z.object({ Gateway: z.string().optional() })) }),
});

export function openNetworks(api: Api) {
  return {
    /** Makes a bridge. Gives the address that the engine's own machine has on it, if it has one. */
    async createBridge({
      name,
      labels,
      isInternal,
    }: {
      name: string;
      labels: Record<string, string>;
      isInternal: boolean;
    }): Promise<string | undefined> {
      const json = { Name: name, Driver: "bridge", Internal: isInternal, Labels: labels };
      await api.call("POST", "/networks/create", { json });
      const { IPAM } = inspectedSchema.parse((await api.call("GET", `/networks/${name}`)).body);
      return IPAM.Config.map(({ Gateway }) => Gateway).find((address) => address && !address.includes(":"));
    },
    /** Removes the networks that have a label (`key` or `key=value`). */
    async removeAll(label: string): Promise<void> {
      const { body } = await api.call("GET", "/networks", { query: { filters: JSON.stringify({ label: [label] }) } });
      for (const { Id } of z.array(z.object({ Id: z.string() })).parse(body)) {
        await api.call("DELETE", `/networks/${Id}`, { allow: [404] });
      }
    },
  };
}
