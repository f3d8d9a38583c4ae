// What the demo and its stage agree on. The stage has a network of its own, so these addresses reach nobody.
import * as z from "zod";

export const STAGE = {
  domain: ".demo.test",
  web: { name: "web.demo.test", address: "203.0.113.10" },
  nas: { name: "nas.demo.test", address: "192.168.77.10" },
  modelPort: 8080,
  /** Answers with the count of visitors, as `visitsSchema`. */
  visitsPort: 8081,
} as const;

export const visitsSchema = z.object({ web: z.number(), nas: z.number() });
export type Visits = z.output<typeof visitsSchema>;
