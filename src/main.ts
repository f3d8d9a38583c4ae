#!/usr/bin/env node
// One program plays every part. Its first argument picks the role; anything else is a command of the owner's.

type Role = () => Promise<{ main(args: string[]): Promise<void> }>;

const roles = new Map<string, Role>([
  ["warden", () => import("./warden/main.ts")],
  ["gate", () => import("./gate/main.ts")],
  ["gate-login", () => import("./gate/login/main.ts")],
  ["door", () => import("./door/main.ts")],
  ["relay", () => import("./door/relay.ts")],
  ["inside", () => import("./inside/main.ts")],
  ["errand", () => import("./warden/recovery/errand.ts")],
  ["job", () => import("./job/main.ts")],
  ["seed", () => import("./agent/seed.ts")],
  ["canaries", () => import("./stage/canaries.ts")],
  ["sweeper", () => import("./cli/check/sweeper.ts")],
  ["stage", () => import("./stage/main.ts")],
]);

const [first = "", ...rest] = process.argv.slice(2);
// The door rewires whatever network it runs in, so a role runs only where its container asks for it by name.
const role = process.env.WALLEDBOX_ROLE === first ? roles.get(first) : undefined;
if (role) await (await role()).main(rest);
else await (await import("./cli/main.ts")).main(process.argv.slice(2));
