import { tryGitOutput } from "../checkout/git.ts";
import { type Identity, identitySchema } from "./settings.ts";

/** The identity that the owner's git has in `folder`, if it is complete and box.toml can hold it. */
export async function readOwnIdentity(folder: string): Promise<Identity | undefined> {
  const read = (part: string) => tryGitOutput(folder, "config", "--get", `user.${part}`);
  const identity = identitySchema.safeParse({ name: await read("name"), email: await read("email") }).data;
  return identity?.name && identity.email ? identity : undefined;
}
