import * as z from "zod";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { isValid, secretSchema } from "./secret.ts";

/** Removes some secrets and sets others, all or nothing. It gives the names that it removed. */
export const CHANGE_SECRETS = defineMethod(
  "POST /secrets",
  z.object({ set: z.array(secretSchema.refine(isValid)), remove: z.array(z.string()) }),
  z.object({ removed: z.array(z.string()) }),
);

/** Has the warden add the box's own CA to those that the box trusts. */
export const TRUST_AUTHORITY = defineMethod("trust-secrets-authority", NOTHING, NOTHING);
