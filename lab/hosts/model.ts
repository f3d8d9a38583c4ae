import { PATHS } from "../../src/box/paths.ts";
import type { Script } from "../../src/scripted-model/script.ts";
import { createScriptedModel } from "../../src/scripted-model/server.ts";
import { ADDRESSES, SIGN_IN_HOST } from "../addresses.ts";
import type { Certificate } from "./certificates.ts";
import { serveWeb } from "./listen.ts";
import { addToBill, type Served } from "./model-bill.ts";
import { serveSignIn } from "./sign-in.ts";

const file_path = `${PATHS.workspace}/lab-note.txt`;
// The time makes each run's note differ from the last, so that there is always something to commit.
const command = "date +%s%N >>lab-note.txt && git add lab-note.txt && git commit -m 'Add a note from the lab'";

/** Played for any task that no test has scripted. */
const DEFAULT_SCRIPT: Script = {
  steps: [
    { text: "I will write a note.", tools: [{ name: "Bash", input: { command: `rm -f ${file_path}` } }] },
    { tools: [{ name: "Write", input: { file_path, content: "A draft from the scripted model.\n" } }] },
    { tools: [{ name: "Edit", input: { file_path, old_string: "draft", new_string: "note" } }] },
    { tools: [{ name: "Bash", input: { command } }] },
    { text: "I wrote lab-note.txt, edited it and committed it." },
  ],
};

export async function startModel(tls: Certificate) {
  const fresh = () => createScriptedModel({ scripts: [DEFAULT_SCRIPT] });
  let model = fresh();
  let bill: Served[] | undefined;
  await serveWeb(ADDRESSES.model, [443], tls, (request, response) => {
    if (request.headers.host === SIGN_IN_HOST) return serveSignIn(request, response);
    model.handle(request, response);
    return bill && addToBill(bill, request, response);
  });
  // A local server, which asks for no key.
  await serveWeb(ADDRESSES.nas, [11434], tls, (request, response) => {
    request.headers["api-key"] = "none";
    model.handle(request, response);
  });
  return {
    play: (script: Script) => model.play(script),
    requests: () => model.requests(),
    /** From now until the next reset, `bill` lists every reply. */
    startBill(): void {
      bill = [];
    },
    bill: () => bill ?? [],
    reset(): void {
      model = fresh();
      bill = undefined;
    },
  };
}
