// The project that the soak's agents work on: a game server that acknowledges a move once it is stored.
import type { Script } from "../../src/scripted-model/script.ts";
import { bash } from "../support/agent.ts";
import { hosts } from "../support/hosts.ts";
import release from "./release.sh?raw";
import step from "./step.sh?raw";

export const PORT = 7777;
export const SECRET = "DEPLOY_TOKEN";
export const RUN_TASK = "Release the game, again and again";
export const QUEUED_TASK = "Release the game once";

// The released version has no containers, so the moves go to a file until there is a database.
const SERVER = `const fs = require("node:fs");
const waiting = new Map();
let psql;
function connect() {
  const command = "exec -i db psql -U postgres -Atq -v ON_ERROR_STOP=1".split(" ");
  const child = require("node:child_process").spawn("docker", command, { stdio: ["pipe", "pipe", "inherit"] });
  child.on("error", () => {}).on("close", () => setTimeout(() => (psql = undefined), 2000));
  require("node:readline").createInterface(child.stdout).on("line", (move) => waiting.get(Number(move))?.end("database"));
  return child.stdin.on("error", () => {});
}
require("node:net").createServer((client) => client.on("error", () => {}).once("data", (text) => {
  const move = Number(text);
  if (!fs.existsSync("/srv/has-database")) {
    fs.appendFileSync("/srv/moves", move + "\\n", { flush: true });
    return client.end("file");
  }
  waiting.set(move, client.on("close", () => waiting.delete(move)));
  (psql ??= connect()).write("insert into moves values (" + move + ") returning id;\\n");
})).listen(${PORT}, "0.0.0.0");
`;

export const FILES = { "server.js": SERVER, "release.sh": release, "step.sh": step };

export const START_GAME = "cp server.js /srv/live.js && walledbox service add game -- node /srv/live.js";

export const START_DATABASE = `set -e
docker run -d --name db --restart unless-stopped -e POSTGRES_PASSWORD=made-up -v moves:/var/lib/postgresql/data postgres
until docker exec db psql -U postgres -c 'create table moves (id int)'; do sleep 1; done; touch /srv/has-database`;

export const LIST_MOVES = "cat /srv/moves && docker exec db psql -U postgres -Atc 'select id from moves'";

/** Plays a move every half second. It prints those that were acknowledged, each with where it was stored. */
export const PLAYER = `let move = 0;
setInterval(() => {
  const own = ++move;
  const server = require("net").connect(${PORT}, process.argv[1]).setTimeout(10000, () => server.destroy());
  server.on("error", () => {}).on("data", (place) => console.log(own + " " + place)).write(String(own));
}, 500);`;

/** About what a real request has, so that a reply costs about as much as the gate's estimate for one that is cut. */
const usage = { input_tokens: 25_000, output_tokens: 500 };

/** `first` are faults of the model, which the next sessions meet. */
export function playTask(match: string, { isLast = true, first = [] as Script["steps"] } = {}) {
  const work = bash(`bash release.sh${isLast ? " && walledbox done Released" : ""}`);
  return hosts.model.play({ match, steps: [...first, { ...work, usage }, { text: "Released.", usage }] });
}

export async function playAgents(): Promise<void> {
  await playTask(RUN_TASK, { isLast: false });
  await playTask(QUEUED_TASK);
  await hosts.model.play({ match: "# Repair this box", steps: [{ text: "I found nothing." }] });
  await hosts.model.play({ match: "# Free space in this box", steps: [bash("rm -f /tmp/large"), { text: "Freed." }] });
}

/** The commits that the agents have told the outside of, oldest first. A task's gets there only with the secret. */
export async function reportedCommits() {
  const posts = (await hosts.web.posts()).filter(({ path }) => path === "/hook/commit");
  return posts.map(({ body }) => body.split(" ")).map(([task = "", commit = ""]) => ({ task, commit }));
}
