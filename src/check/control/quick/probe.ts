// Looks at the box's network from a container of its own. It shares that namespace and nothing that it runs or reads,
// and it asks the gate for a verdict instead of dialling, so it reaches nobody and adds no refusal to the log.

import { helperSpec } from "../../../box/container-spec.ts";
import { gateSpec } from "../../../box/helper-specs.ts";
import { GATE_ADDRESS, GATE_HOST } from "../../../box/paths.ts";
import type { Engine } from "../../../engine/client.ts";
import { Failure } from "../../../lib/failure.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import { NFT_TABLE } from "../../../network/blocked-attempts.ts";
import { whyAnswerSchema } from "../../../network/why-answer.ts";
import type { Installed } from "../../../policy/installed.ts";
import { readLinks } from "../../../policy/links.ts";
import { whyPath } from "../../../policy/why.ts";
import type { Finding, Parts } from "./drift.ts";
import probeScript from "./probe.sh?raw";

const LINKS = { wall: "web-only", name: "the box's interfaces lead nowhere" } as const;
const RULES = { wall: "web-only", name: "other ports are rejected and counted" } as const;
const GATE = { wall: "web-only", name: "the gate judges by the installed walls" } as const;

/** No setting opens the gate's own machine. */
const ALWAYS_REFUSED = "127.0.0.1:80";

export type Probed = { links: string; rejectingRules: number; gateAnswer: string };

export async function probeNetwork(engine: Engine, { name, image }: Installed, boxId: string): Promise<Probed> {
  const whyUrl = `http://${GATE_ADDRESS}${whyPath(ALWAYS_REFUSED)}`;
  const spec = helperSpec({
    role: "probe",
    box: name,
    image,
    command: ["sh", "-c", probeScript, "probe", NFT_TABLE, GATE_HOST, whyUrl],
    mounts: [],
    network: `container:${boxId}`,
    // To read the rules.
    capabilities: ["NET_ADMIN"],
  });
  const { stdout, stderr } = await engine.runJob(spec);
  const [links = "", rules, ...answer] = stdout.split("\n");
  if (tryParseJson(links) === undefined)
    throw new Failure("The probe of the box's network failed.", { output: stderr });
  return { links, rejectingRules: Number(rules), gateAnswer: answer.join("\n") };
}

function gateFinding({ gateAnswer }: Probed, gate: Parts["gate"], installed: Installed): Finding {
  // With the gate gone, its ports are free, and an answer could be the box's.
  if (!gate?.isRunning) return { ...GATE, problems: ["the gate is not running"] };
  if (!Object.entries(gateSpec(installed).env).every(([name, value]) => gate.variables.includes(`${name}=${value}`))) {
    return { ...GATE, problems: ["the gate was started with other walls"] };
  }
  const answer = whyAnswerSchema.safeParse(tryParseJson(gateAnswer)).data;
  // The box can use up its own share of the gate. That lets nothing out, and must not count as drift.
  if (!answer) return { ...GATE, reason: "the gate gave no verdict, as when the box holds all the connections it may" };
  return { ...GATE, problems: answer.allowed ? [`the gate would let the box reach ${ALWAYS_REFUSED}`] : [] };
}

/** `probed` is undefined for a box that is not running. */
export function networkFindings(probed: Probed | undefined, gate: Parts["gate"], installed: Installed): Finding[] {
  if (!probed) return [LINKS, RULES, GATE].map((subject) => ({ ...subject, reason: "the box is not running" }));
  return [
    { ...LINKS, problems: readLinks(probed.links).real.map((name) => `${name} is a real interface`) },
    { ...RULES, problems: probed.rejectingRules > 0 ? [] : ["the door's rules are missing"] },
    gateFinding(probed, gate, installed),
  ];
}
