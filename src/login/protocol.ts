import * as z from "zod";
import { installedSchema } from "../policy/installed.ts";
import { providerNameSchema, wireFormatSchema } from "../providers/provider.ts";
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
  z.object({
    action: z.literal("login-provider"),
    route: routeSchema,
    provider: providerNameSchema,
    url: z.url(),
    formats: z.array(wireFormatSchema),
    token: z.string(),
  }),
  z.object({ action: z.literal("login-github"), route: routeSchema, repository: z.string(), token: z.string() }),
  z.object({ action: z.literal("login-git"), route: routeSchema, url: z.string(), token: z.string() }),
  z.object({ action: z.literal("list") }),
  z.object({ action: z.literal("recheck"), route: routeSchema, providers: z.array(providerNameSchema) }),
  z.object({ action: z.literal("login-proxy"), token: z.string() }),
  z.object({
    action: z.literal("logout"),
    model: z.boolean(),
    providers: z.union([z.literal("all"), z.array(z.string())]).optional(),
    proxy: z.boolean(),
    github: z.union([z.literal("all"), z.array(z.string())]),
    git: z.union([z.literal("all"), z.array(z.string())]),
  }),
]);

export type LoginRequest = z.output<typeof loginRequestSchema>;

/** Beside a request, for a login that the CLI stores itself. The container then has no stored login at all. */
export const checkOnlySchema = z.object({ checkOnly: z.object({ proxyLogin: z.string().optional() }) });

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

export const gitLoginSchema = z.object({ repository: z.string(), canPush: z.boolean() });

export const logoutSchema = z.object({
  model: z.boolean(),
  proxy: z.boolean(),
  github: z.array(z.string()),
  git: z.array(z.string()),
  /** Left out if there were none. */
  providers: z.array(z.string()).optional(),
});

/** The logins on an engine. `kind` is null for one that cannot be read. */
export const storedLoginsSchema = z.object({
  providers: z.array(
    z.object({
      name: z.string(),
      kind: z.enum([...modelKindSchema.options, "no-key"]).nullable(),
      /** Null for Anthropic, whose address is in each box's walls. */
      url: z.string().nullable(),
      formats: z.array(wireFormatSchema),
    }),
  ),
  github: z.array(z.string()),
  git: z.array(z.string()),
});

/** How each provider answered its stored login. `problem` is null if it accepted it. */
export const recheckSchema = z.array(
  z.object({
    provider: z.string(),
    url: z.string(),
    problem: z.object({ cause: z.string(), next: z.string() }).nullable(),
  }),
);

export type Recheck = z.output<typeof recheckSchema>;
export type StoredLogins = z.output<typeof storedLoginsSchema>;
export type ModelLogin = z.output<typeof modelLoginSchema>;
export type GitLogin = z.output<typeof gitLoginSchema>;
export type GithubLogin = z.output<typeof githubLoginSchema>;

/** What the container prints. It never holds a token. */
export const loginReplySchema = z.union([
  z.strictObject({ failure: z.object({ cause: z.string(), next: z.string().optional() }) }),
  z.strictObject({ result: z.unknown() }),
]);
