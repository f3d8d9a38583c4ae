import { expect, test } from "vitest";
import { parseDevcontainer } from "./devcontainer.ts";
import { guessStacks } from "./stacks.ts";

const variable = (name) => `$\{${name}}`;

test("each form of command is read, and nothing of the owner's machine is passed on", () => {
  const file = {
    containerEnv: { A: `${variable("containerWorkspaceFolder")}/a`, KEY: variable("localEnv:KEY"), PATH: "/x" },
    onCreateCommand: ["echo", "a b"],
    postCreateCommand: { one: "make", two: `cat ${variable("localWorkspaceFolder")}` },
    runArgs: ["--network=host"],
  };
  const { project, ignored } = parseDevcontainer("d.json", JSON.stringify(file));
  expect(project).toEqual({ image: "", env: { A: "/workspace/a" }, on_create: ["echo 'a b'", "make"], on_start: [] });
  expect(ignored.join()).toMatch(/runArgs would open a wall.*KEY.*PATH.*postCreateCommand/);
});

test.each([
  ['{\n  "image": "a"\n  "b": 1}', "d.json:3"],
  ['{"image": "a\\nRUN x"}', "image must be"],
  ["[]", "the file"],
])("a wrong file is refused with its cause: %#", (text, cause) =>
  expect(() => parseDevcontainer("d.json", text)).toThrow(cause),
);

test("stacks are guessed from manifests and what they mention", () => {
  expect(
    guessStacks({ "package.json": '{"dependencies": {"pg": "8", "playwright": "1", "jpg": "1"}}', "Cargo.toml": "" }),
  ).toEqual(["node", "rust", "postgresql", "browser"]);
});
