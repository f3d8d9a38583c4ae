import ipaddr from "ipaddr.js";
import * as z from "zod";

export const networkSchema = z.strictObject({
  treat_as_public: z
    .array(z.string().refine(ipaddr.isValidCIDR, 'must be an address range such as "198.18.0.0/15"'))
    .default([])
    .describe("Address ranges to let through as if they were public, such as a VPN client's 198.18.0.0/15."),
  extra_ca_files: z
    .array(z.string().min(1))
    .default([])
    .describe("PEM files of certificate authorities that the box and the gate trust as well as the usual ones."),
});
