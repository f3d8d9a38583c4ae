#!/usr/bin/env node
// One program plays every part. Its first argument picks the role; anything else is a command of the owner's.

type Role = () => Promise<{ main(args: string[]): Promise<void> }>;

const roles = new Map<string, Role>([]);

const [first = "", ...rest] = process.argv.slice(2);
const role = roles.get(first);
if (role) await (await role()).main(rest);
else await (await import("./cli/main.ts")).main(process.argv.slice(2));
