import { expect, test } from "vitest";
import { githubRepository, repositorySchema, webRemote } from "./repository.ts";

test.each([
  ["git@GitHub.com:me/shop.git", "https://github.com/me/shop.git", "me/shop"],
  ["github.com:/me/shop", "https://github.com/me/shop", "me/shop"],
  ["ssh://git@ssh.github.com:443/me/shop.js", "https://ssh.github.com/me/shop.js", "me/shop.js"],
  ["https://me:secret@github.com/me/shop/?token=secret", "https://github.com/me/shop/", "me/shop"],
  ["http://www.github.com/me/shop", "http://www.github.com/me/shop", "me/shop"],
  ["git://example.com/me/shop", "https://example.com/me/shop", undefined],
  ["https://github.com.example.com/me/shop", "https://github.com.example.com/me/shop", undefined],
  ["https://example.com/https://github.com/me/shop", "https://example.com/https://github.com/me/shop", undefined],
  ["https://github.com/me/shop/tree/main", "https://github.com/me/shop/tree/main", undefined],
  ["https://github.com/me/...git", "https://github.com/me/...git", undefined],
  ["/home/me/shop", undefined, undefined],
  ["C:/shop", undefined, undefined],
  ["file:///home/me/shop", undefined, undefined],
])("the remote %s", (remote, web, repository) => {
  expect([webRemote(remote), githubRepository(remote)]).toEqual([web, repository]);
});

test("walls.toml, which the box can read, takes no address with a credential", () => {
  const isValid = (url) => repositorySchema.safeParse({ url }).success;
  expect(["", "https://github.com/me/shop", "https://token@github.com/me/shop"].map(isValid)).toEqual([
    true,
    true,
    false,
  ]);
});
