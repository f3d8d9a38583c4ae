import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, seeded, textOf } from "../../../lab/properties.ts";
import { makeHome } from "../../checkout/test-rig.ts";
import { readSettings } from "./mirror-settings.ts";

const KEYS = ["filemode", "autocrlf", "eol", "excludesfile", "attributesfile", "fsmonitor", "hooksPath", "path"];
const value = textOf(["true", "input", "touch x", "../../outside", "~/..", "/", '"', "\\n", "\\\n", ...CONTROLS], 2);
const line = fc.oneof(
  fc.constantFrom("[core]", "[include]", '[filter "a\\"b"]', "[", "\0"),
  fc.tuple(fc.constantFrom(...KEYS), value).map((parts) => parts.join(" = ")),
);

test("no git config in the box passes on a program, or a file from outside the volumes", async () => {
  const home = makeHome("mkdir -p volumes/workspace/.git copy; printf '[core]\\nsymlinks = no' >outside");
  const [root, folder] = [`${home}/volumes`, `${home}/copy`];
  const real = `${root}/workspace/.git`;
  const reading = { volumes: { root, folders: ["/workspace", "/root"] } };
  const patterns = [`core.excludesfile=${folder}/ignore`, `core.attributesfile=${folder}/attributes`];
  const property = fc.asyncProperty(fc.array(line, { maxLength: 6 }), async (lines) => {
    writeFileSync(`${real}/config`, ["[core]", ...lines].join("\n"));
    const { options } = await readSettings(reading, { real, folder }, real, `${root}/workspace`);
    const settings = options.filter((each) => each !== "-c");
    expect(settings.slice(-2)).toEqual(patterns);
    for (const each of settings.slice(0, -2)) expect(each).toMatch(/^core\.(filemode|autocrlf|eol)=(true|input)$/);
    expect(["ignore", "attributes"].map((name) => readFileSync(`${folder}/${name}`, "utf8"))).toEqual(["", ""]);
  });
  const examples = [[["excludesfile = ../../outside"]], [["[include]", `path = ${home}/outside`]]];
  await fc.assert(property, { ...seeded(), examples });
});
