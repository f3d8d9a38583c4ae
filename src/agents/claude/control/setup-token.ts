import { PassThrough } from "node:stream";
import { helperSpec, readOnly } from "../../../box/container-spec.ts";
import { PROGRAMS_VOLUME } from "../../../box/names.ts";
import { PATHS } from "../../../box/paths.ts";
import type { Engine } from "../../../engine/client.ts";
import { Failure } from "../../../lib/failure.ts";

const NOBODY = "65534:65534";
const STEP_WITHIN_MS = 90_000;
const ENDED = "[setup-token ended]";

// Claude Code redraws only the cells that change, so its output is no text to search: tmux keeps the screen, and
// each new one is printed, with a form feed after it. The input is the extra CAs, then the code.
const SCRIPT = `
  head -c "$2" >/tmp/extra-ca.pem
  [ "$2" = 0 ] || export NODE_EXTRA_CA_CERTS=/tmp/extra-ca.pem
  tmux -u new-session -d -x 2000 -y 60 "$1 setup-token; echo '${ENDED}'; exec cat"
  shown=
  while sleep 0.2; do
    screen=$(tmux capture-pane -p -J -S -)
    [ "$screen" = "$shown" ] || printf '%s\\n\\f' "$screen"
    shown=$screen
  done &
  while IFS= read -r code; do
    printf %s "$code" | tmux load-buffer -
    tmux paste-buffer -d
    sleep 0.5
    tmux send-keys Enter
  done`;

type Setting = { image: string; agentFolder: string; network: string; extraCa: string; proxyUrl: string | undefined };

function specFor({ image, agentFolder, network, extraCa, proxyUrl }: Setting) {
  const claude = `${PATHS.programs}/${agentFolder}/claude`;
  const spec = helperSpec({
    role: "setup-token",
    image,
    command: ["sh", "-euc", SCRIPT, "setup-token", claude, String(Buffer.byteLength(extraCa))],
    mounts: [readOnly(PROGRAMS_VOLUME, PATHS.programs)],
    network,
    user: NOBODY,
    env: {
      HOME: "/tmp",
      SHELL: "/bin/sh",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ...(proxyUrl && { HTTPS_PROXY: proxyUrl }),
    },
  });
  return { ...spec, tmpfs: { "/tmp": "mode=1777,exec" } };
}

/**
 * Runs Claude Code's own `setup-token` in a container that keeps nothing, and gives the token without showing it.
 * `codeFor` has the owner sign in at a web address, and gives the code that the page ends with.
 */
export async function setupToken(
  engine: Engine,
  setting: Setting,
  codeFor: (url: string) => Promise<string>,
): Promise<string> {
  const input = new PassThrough();
  input.write(setting.extraCa);
  let screen = "";
  let partial = "";
  let onChange = () => {};
  const onOutput = (text: string) => {
    const screens = `${partial}${text}`.split("\f");
    partial = screens.pop() ?? "";
    screen = screens.at(-1) ?? screen;
    onChange();
  };
  const job = engine.runJob(specFor(setting), { input, onOutput });

  const failure = (cause: string, output = screen) =>
    new Failure(`Claude Code's sign-in ${cause}`, {
      output: output.replace(/sk-ant-\S+/g, "…"),
      next: "Run `walledbox login model --subscription` again, or log in with an API key.",
    });
  const awaitScreen = (wanted: RegExp) =>
    new Promise<string>((resolve, reject) => {
      setTimeout(() => reject(failure("did not go on.")), STEP_WITHIN_MS).unref();
      job.then(({ stderr }) => reject(failure("ended early.", stderr)), reject);
      onChange = () => {
        const found = wanted.exec(screen)?.[1];
        const error = /OAuth error: (.*)/.exec(screen)?.[1];
        if (found) resolve(found);
        else if (error) reject(failure(`failed: ${error.trim()}`, ""));
        else if (screen.includes(ENDED)) reject(failure("ended with no token."));
      };
      onChange();
    });

  try {
    const url = await awaitScreen(/(https:\/\/\S+\/oauth\/authorize\S*)\s[\s\S]*Paste code/);
    input.write(`${await codeFor(url)}\n`);
    // Words after the token show that all of it has been drawn.
    return await awaitScreen(/(sk-ant-oat\d+-[\w-]+)\s+\S/);
  } finally {
    input.end();
    await job.catch(() => {});
  }
}
