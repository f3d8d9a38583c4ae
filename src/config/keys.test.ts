import { expect, test } from "vitest";
import { wallsSchema } from "../policy/schema.ts";
import { settingsFile, wallsFile } from "./box-files.ts";
import { findKey, SETTING_KEYS, setKey } from "./keys.ts";
import { settingsSchema } from "./settings.ts";
import { valueAt } from "./toml-edit.ts";
import { parseToml } from "./toml-file.ts";
import { inlineToml } from "./toml-template.ts";

const SCHEMAS = { walls: wallsSchema, settings: settingsSchema };
const GENERATED = {
  walls: wallsFile("/", wallsSchema.parse({})),
  settings: settingsFile("/", settingsSchema.parse({})),
};

/** Sets a key in `text`, or else in the file that a new box gets. */
function set(key, words, text = undefined) {
  const { file, path } = findKey(key);
  const before = parseToml("/x.toml", text ?? GENERATED[file].text, SCHEMAS[file]);
  const after = setKey(before, SCHEMAS[file], path, words);
  return { before: before.text, text: after.text, value: valueAt(after.value, path) };
}

test.each([
  ["limits.cpus", ["1.5"], 1.5],
  ["limits.memory", ["4 GiB"], "4 GiB"],
  ["network.report_only", ["true"], true],
  ["model", ["sonnet"], "sonnet"],
  ["model.daily_cap_usd", ["off"], "off"],
  ["model.daily_cap_usd", ["5"], 5],
  ["ports.publish", ["8080"], ["8080"]],
  ["network.allow", ["a.com", "*.b.com"], ["a.com", "*.b.com"]],
  ["network.allow", ['["a.com"]'], ["a.com"]],
  ["stacks", ["[]"], []],
  ["project.on_start", ['echo "a, b" # c'], ['echo "a, b" # c']],
  ["project.env.PORT", ["80"], "80"],
  ["project.env.A", ['"x"\n[harness]\nenabled = false'], '"x"\n[harness]\nenabled = false'],
  ['model.prices."claude-3.5"', ["{ input = 1, output = 2 }"], { input: 1, output: 2 }],
])("%s is set from %j, and only its own line changes", (key, words, expected) => {
  const { before, text, value } = set(key, words);
  expect(value).toEqual(expected);
  const lines = before.split("\n");
  expect(text.split("\n").filter((line, index) => line !== lines[index])).toHaveLength(1);
});

test("every setting can be set to the value that `get` prints for it", () => {
  for (const { file, path } of SETTING_KEYS) {
    const value = valueAt(GENERATED[file].value, path);
    if (value === undefined) continue;
    const printed = typeof value === "string" ? value : inlineToml(value);
    for (const text of [undefined, ""]) expect(set(path.join("."), [printed], text).value).toEqual(value);
  }
});

test("the owner's comments and layout are kept", () => {
  const allow = 'allow = [\n  "a.com", # docs\n  "b.com", # packages\n]\n';
  const text = `# Mine.\n[limits]\ncpus   = 2   # a laptop\n\n# The web.\n[network]\n${allow}`;
  expect(set("limits.cpus", ["3"], text).text).toBe(text.replace("= 2 ", "= 3 "));
  expect(set("limits.memory", ["1g"], text).text).toBe(text.replace("laptop\n", 'laptop\nmemory = "1g"\n'));
  expect(set("network.allow", ["b.com", "c.com"], text).text).toContain('"b.com", # packages\n');
  expect(set("ports.publish", ["80"], text).text.startsWith(text)).toBe(true);
});

test.each(["limits.cpus = 2", "limits = { cpus = 2 }", "[limits]", "[limits]\r\ncpus = 2", "# nothing"])(
  "keys are added to a file that reads %j",
  (text) => {
    expect(set("limits.memory", ["1g"], text).value).toBe("1g");
    expect(set("profile", ["trusted"], text).value).toBe("trusted");
  },
);

test.each([
  ["limits.cpus", ["two"], "limits.cpus must be a number"],
  ["limits.cpus", ["1", "2"], "limits.cpus must be a number"],
  ["limits.cpus", ["0"], "limits.cpus must be at least 0.1. Nothing was changed."],
  ["limits.memory", ["4"], "limits.memory must be a size with its unit"],
  ["network.allow", ["a.com,b.com"], 'network.allow must be a name such as "example.com"'],
  ["network.mode", ["open"], 'network.mode must be "public" or "allowlist"'],
  ["limits", ["4"], "limits must be a table"],
  ["limits.memroy", ["1g"], '"limits.memroy" is not a setting. The nearest are: limits.memory, '],
  ["cpus", ["1"], "The nearest are: limits.cpus, "],
  ["model.ur", ["x"], "The nearest are: model.url, "],
  ["limits.cpus.more", ["1"], "is not a setting"],
  ["__proto__.polluted", ["1"], "is not a setting"],
  ["", ["1"], "is not a setting"],
])("%s = %j is refused", (key, words, message) => {
  expect(() => set(key, words)).toThrow(
    expect.objectContaining({ exitCode: 2, message: expect.stringContaining(message) }),
  );
});
