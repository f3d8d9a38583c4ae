import * as z from "zod";
import { usageFailure } from "../lib/failure.ts";
import { tryParseJson } from "../lib/lines.ts";
import { refuseNewerFormat } from "../lib/record.ts";
import type { Invariant } from "./invariants.ts";
import type { Role } from "./ready.ts";

const ROLES_FORMAT = 1;
const rolesSchema = z.strictObject({
  format: z.number(),
  roles: z.record(
    z.string().regex(/^[\w-]+$/),
    z.strictObject({ writes: z.boolean(), invariants: z.array(z.union([z.string(), z.int().transform(String)])) }),
  ),
});

/** Each role gets the invariants that it lists, and the critical ones that no role lists, such as the owner's own. */
export function parseRoles(text: string, invariants: Invariant[]): Record<string, Role> {
  const json = tryParseJson(text);
  refuseNewerFormat(Object(json).format, ROLES_FORMAT, "The harness's roles.json", 2);
  const { data, error } = rolesSchema.safeParse(json);
  if (!data) {
    const reason = json === undefined ? "it is not JSON" : z.prettifyError(error).replace(/\s+/g, " ");
    throw usageFailure(`The harness's roles.json cannot be read: ${reason}.`, "Correct it, then try again.");
  }
  const listed = new Set(Object.values(data.roles).flatMap((role) => role.invariants));
  const subset = (ids: string[]) =>
    invariants.filter(({ id, risk }) => (id !== null && listed.has(id) ? ids.includes(id) : risk === "critical"));
  const roles = Object.entries(data.roles);
  return Object.fromEntries(roles.map(([name, role]) => [name, { ...role, invariants: subset(role.invariants) }]));
}
