import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { CHANGE_SECRETS } from "../protocol.ts";
import type { Secret } from "../secret.ts";
import { parseSummary, SUMMARY_PATH } from "../summary.ts";

const ANSWER_WITHIN_S = 60;

/** The names and hosts of a box's secrets. The box may be stopped. */
export async function listSecrets(engine: Engine, box: string) {
  return parseSummary(await engine.box(box).warden.readFile(SUMMARY_PATH)).secrets;
}

/** Values go to the gate by standard input, which the engine does not keep, and never pass through the warden. */
export async function changeSecrets(
  engine: Engine,
  box: string,
  { set = [], remove = [] }: { set?: Secret[]; remove?: string[] },
) {
  const command = [
    ...["curl", "-sS", "--noproxy", "*", "--max-time", String(ANSWER_WITHIN_S), "--data-binary", "@-"],
    ...["--write-out", "%{http_code}", "--unix-socket", `${PATHS.wardenSockets}/gate.sock`],
    `http://gate${CHANGE_SECRETS.name.split(" ")[1]}`,
  ];
  const { stdout, stderr } = await engine.box(box).gate.exec({ command }, { input: JSON.stringify({ set, remove }) });
  const [status, body] = [stdout.slice(-3), tryParseJson(stdout.slice(0, -3))];
  if (status === "200") return CHANGE_SECRETS.result.parse(body);
  const next = `Run \`walledbox start --box ${shellWord(box)}\`, and then try again.`;
  if (status === "404") throw new Failure("The box's gate is from an older walledbox, which has no secrets.", { next });
  if (!body) throw new Failure("The box's gate did not answer.", { output: stderr, next });
  throw new Failure(`The gate could not change the secrets. ${Object(body).error}`, {
    next: "`walledbox secret list` shows those that it has, and `walledbox storage` shows the free space.",
  });
}
