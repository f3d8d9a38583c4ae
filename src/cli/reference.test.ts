// The two reference pages are made from the code. `npx vitest run --project unit reference --update` writes them again.
import { expect, test } from "vitest";
import * as z from "zod";
import { listPages, readExamples } from "../../lab/examples/pages.ts";
import { getFields } from "../config/schema-fields.ts";
import { settingsSchema } from "../config/settings.ts";
import { frameSchema } from "../harness/frame/settings.ts";
import { parseShellLine } from "../harness/shell/commands.ts";
import { wallsSchema } from "../policy/schema.ts";
import { programWith } from "./main.ts";

const cell = (text = "") => text.replaceAll("|", "\\|");

function commandsUnder(parent, path) {
  return parent.commands.flatMap((command) => {
    const help = command.createHelp();
    const usage = [
      ...path,
      command.name(),
      ...command.registeredArguments.map(
        (each) => `${each.required ? "<" : "["}${each.name()}${each.variadic ? "..." : ""}${each.required ? ">" : "]"}`,
      ),
    ];
    const options = help.visibleOptions(command).filter(({ long }) => long !== "--box" && long !== "--help");
    const lines = [
      ...help
        .visibleArguments(command)
        .filter(({ description }) => description)
        .map((each) => `- \`${each.name()}\`: ${each.description}`),
      ...options.map(
        (option) => `- \`${option.flags}\`: ${help.optionDescription(option).replace(/ \(default: (\[\]|\{\})\)/, "")}`,
      ),
    ];
    const own = [
      `${"#".repeat(path.length + 1)} \`${usage.join(" ")}\``,
      `${command.description().replace(/^./, (first) => first.toUpperCase())}.`,
      command.alias() && `Also available as \`${command.alias()}\`.`,
      lines.join("\n"),
    ];
    return parent.createHelp().visibleCommands(parent).includes(command)
      ? [...own.filter(Boolean), ...commandsUnder(command, [...path, command.name()])]
      : [];
  });
}

function rowsOf(schema, values, path = []) {
  return Object.entries(getFields(schema)).flatMap(([key, field]) => {
    if (getFields(field)) return rowsOf(field, values[key], [...path, key]);
    const value = values[key] === undefined ? "" : `\`${JSON.stringify(values[key])}\``;
    return `| \`${[...path, key].join(".")}\` | ${value} | ${cell(z.globalRegistry.get(field)?.description)} |`;
  });
}

test("docs/commands.md is what the code says", { timeout: 120_000 }, async () => {
  const head = [
    "# Commands",
    "This page is generated from the code. Every command takes `--box NAME`, or `WALLEDBOX_BOX`; the default is this folder's box, or the only one. No question is asked without a terminal. Exit codes are 0 for done, 1 for failed or refused, and 2 for wrong usage or config; `exec` passes on its command's.",
    "Inside a box, `walledbox` offers only `status`, `why`, `service`, `snapshots`, `propose`, `ask`, `done`, `memory` and `frame`.",
  ];
  await expect(
    `${[...head, ...commandsUnder(await programWith(() => true), ["walledbox"])].join("\n\n")}\n`,
  ).toMatchFileSnapshot("../../docs/commands.md");
});

test("docs/config.md is what the code says", async () => {
  const table = (name, schema) =>
    `## ${name}\n\n| Key | Default | Meaning |\n|---|---|---|\n${rowsOf(schema, schema.parse({})).join("\n")}`;
  const parts = [
    "# Config files",
    "This page is generated from the code. A box's `walls.toml` and `box.toml` are in `~/.config/walledbox/boxes/NAME/`, or in `$WALLEDBOX_HOME/boxes/NAME/`. An edit takes effect when you run `walledbox apply`. `walledbox config get|set|edit` reads and changes both files. Files of the same names in `defaults/`, beside `boxes/`, are what new boxes start from.",
    "An unknown key, a wrong type or an impossible limit is refused with its file, line and key. Sizes can be written `4g`, `4 GB` or `4GiB`, and all are powers of 1024. A file may be at most 256 KiB. One with a newer `format` than this walledbox knows is refused.",
    table("walls.toml", wallsSchema),
    table("box.toml", settingsSchema),
    table("A project's .walledbox/frame.toml", frameSchema),
  ];
  await expect(`${parts.join("\n\n")}\n`).toMatchFileSnapshot("../../docs/config.md");
});

test("every command and flag in the docs' examples exists", async () => {
  const program = await programWith(() => true);
  const inBox = ["service", "propose", "ask", "done"];
  const lines = listPages()
    .flatMap(readExamples)
    .filter(({ kind }) => kind === "command")
    .flatMap(({ text }) => parseShellLine(text, { cwd: "/", home: "/" }).commands.map(({ words }) => words));
  const own = lines.filter(([name, first]) => /^(\.\/)?walledbox$/.test(name) && first && !inBox.includes(first));
  expect(own.length).toBeGreaterThan(40);
  for (const [, ...all] of own) {
    const words = all.includes("--") ? all.slice(0, all.indexOf("--")) : all;
    const named = words.reduce(
      (parent, word) => parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word)) ?? parent,
      program,
    );
    const flags = [named, ...named.commands].flatMap(({ options }) =>
      options.flatMap(({ long, short }) => [long, short]),
    );
    expect(
      [named === program, words.filter((word) => word?.startsWith("-") && !flags.includes(word))],
      words.join(" "),
    ).toEqual([false, []]);
  }
});
