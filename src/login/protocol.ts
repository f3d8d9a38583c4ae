import * as z from "zod";
import { installedSchema } from "../policy/installed.ts";
import { modelKindSchema } from "./status.ts";

/** What decides where a check goes and how it gets there. */
const routeSchema = installedSchema.pick({ walls: true, extraCa: true, ownerNetworks: true });
export type LoginRoute = z.output<typeof routeSchema>;

/** What the CLI writes to the standard input of a `gate-login` container. It is the only way in for a token. */
export const loginRequestSchema = z.discriminatedUnion("action", [
  z.object({
    action: z.literal("login-model"),
    route: routeSchema,
    kind: modelKindSchema,
    token: z.string(),
    workspace: z.string().optional(),
  }),
  z.object({ action: z.literal("login-github"), route: routeSchema, repository: z.string(), token: z.string() }),
  z.object({ action: z.literal("login-proxy"), token: z.string() }),
  z.object({
    action: z.literal("logout"),
    model: z.boolean(),
    proxy: z.boolean(),
    github: z.union([z.literal("all"), z.array(z.string())]),
  }),
]);

export type LoginRequest = z.output<typeof loginRequestSchema>;

export const modelLoginSchema = z.object({ kind: modelKindSchema, warning: z.string().nullable() });

export const githubLoginSchema = z.object({
  repository: z.string(),
  isPrivate: z.boolean(),
  expiresAt: z.string().nullable(),
  defaultBranch: z.string(),
  /** Null, here and below, where GitHub would not say. */
  isDefaultBranchProtected: z.boolean().nullable(),
  /** Rights that the box needs and the token was seen to lack. */
  missingRights: z.array(z.string()),
  workflows: z.array(z.object({ name: z.string(), path: z.string() })).nullable(),
});

export const logoutSchema = z.object({ model: z.boolean(), proxy: z.boolean(), github: z.array(z.string()) });

export type ModelLogin = z.output<typeof modelLoginSchema>;
export type GithubLogin = z.output<typeof githubLoginSchema>;

/** What the container prints. It never holds a token. */
export const loginReplySchema = z.union([
  z.strictObject({ failure: z.object({ cause: z.string(), next: z.string().optional() }) }),
  z.strictObject({ result: z.unknown() }),
]);
