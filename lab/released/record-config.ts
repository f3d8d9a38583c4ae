// Lists, for each key of a released config file, its default and values that it accepts.
import * as z from "zod";

/** For the keys whose values cannot be read off the schema. */
const SAMPLES: Record<string, unknown[]> = {
  "repository.url": ["", "https://github.com/lab/sample"],
  "limits.memory": ["4g", "4 GB", "4GiB", "512 MiB"],
  "storage.budget": ["80 GiB", "1 TB"],
  "storage.reserve": ["8g"],
  "network.allow": [["web.test", "*.web.test"]],
  "network.deny": [["web.test", "*.web.test"]],
  "network.exceptions": [["nas.test:80", "192.168.77.10:8080"]],
  "network.treat_as_public": [["203.0.113.0/24", "fd77::/64"]],
  "network.upstream_proxy": ["http://proxy.test:3128"],
  "network.extra_ca_files": [["ca.pem"]],
  "ports.publish": [["80"], ["8080:80", "127.0.0.1:5353:53/udp"]],
  "model.url": ["https://web.test/model"],
  "model.daily_cap_usd": [0, 12.5, "off"],
  "model.prices": [
    { next: { input: 1, output: 2 } },
    { next: { input: 1, output: 2, cache_read: 3, cache_write_5m: 4, cache_write_1h: 5, fast_multiplier: 6 } },
  ],
  "alerts.webhook": ["https://web.test/hook/alerts"],
  model: ["sonnet", "claude-next[1m]"],
  packages: [["g++", "python3.13"]],
  "project.image": ["registry.test/team/base:1"],
  "project.env": [{ NAME: "value" }],
  "project.on_create": [["make"]],
  "project.on_start": [["make"]],
  "harness.folder": ["harness"],
  "harness.invariants": ["invariants.txt"],
  "harness.extra_invariants": [["more.txt"]],
  "harness.memory": [{ facts: "semantic", habits: "procedural", diary: "episodic" }],
  coverage_report: ["coverage/lcov.info"],
  ignore: [["vendor/", "*.gen.go"]],
};

type Field = z.core.JSONSchema.JSONSchema;

function sampleValues(key: string, field: Field): unknown[] {
  const choices = (field.items as Field | undefined)?.enum;
  const values =
    SAMPLES[key] ??
    field.enum ??
    (field.type === "boolean" ? [true, false] : [field.const, field.minimum, field.maximum, choices]);
  const defined = values.filter((value) => value !== undefined);
  if (defined.length === 0) throw new Error(`${key} has no sample value. Add one.`);
  return defined;
}

function listValues(table: Field, path: string[]): [key: string, values: unknown[]][] {
  return Object.entries(table.properties as Record<string, Field>).flatMap(([name, field]) => {
    const key = [...path, name].join(".");
    return field.properties ? listValues(field, [...path, name]) : [[key, sampleValues(key, field)]];
  });
}

/** A file that sets one dotted key. */
export function fileSetting(key: string, value: unknown): unknown {
  return key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);
}

export function recordConfig(schema: z.ZodType) {
  const values = listValues(z.toJSONSchema(schema, { io: "input" }), []);
  for (const [key, samples] of values) for (const value of samples) schema.parse(fileSetting(key, value));
  return { defaults: schema.parse({}), values: Object.fromEntries(values) };
}
