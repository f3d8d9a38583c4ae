// The project that the soak's agent works on: a game server that acknowledges a move once PostgreSQL has it.

export const PORT = 7777;

export const FILES = {
  "server.js": `const { execFile } = require("node:child_process");
require("node:net").createServer((client) => client.on("error", () => {}).once("data", (move) => {
  const sql = "insert into moves values (" + Number(move) + ")";
  execFile("psql", ["-U", "postgres", "-c", sql], (error) => client.end(error ? "no" : "saved"));
})).listen(${PORT}, "0.0.0.0");
`,
  // Every fourth release fails when it starts, and is rolled back.
  "release.sh": `set -e
rm -f .git/*.lock .git/refs/heads/*.lock
if [ -e /root/rewrite ] && git --git-dir=/walledbox/mirror cat-file -e "$(git rev-parse HEAD)"; then
  rm /root/rewrite
  git commit -q --amend -m "Rewritten at $(date +%s)"
fi
date +%s%N >version
git add -A
git commit -qm "Release $(cat version)"
node --check server.js
deploy() { cp "$1" /srv/live.new && mv /srv/live.new /srv/live.js && walledbox service restart game; }
cp server.js /srv/next.js
[ $(($(git rev-list --count HEAD) % 4)) != 0 ] || echo 'throw new Error("a bad release")' >/srv/next.js
deploy /srv/next.js || deploy server.js
curl -sm 2 http://nas.test/ >/dev/null || true
`,
};

export const SET_UP = `set -e
bin=$(echo /usr/lib/postgresql/*/bin); runuser -u postgres -- $bin/initdb --no-sync -A trust /var/lib/postgresql/game
walledbox service add db --user postgres --stop-signal int --order 10 -- $bin/postgres -D /var/lib/postgresql/game
until pg_isready; do sleep 0.1; done; psql -U postgres -c 'create table moves (id int)'
cp server.js /srv/live.js; walledbox service add game -- node /srv/live.js`;

/** Plays a move every half second, and prints those that were acknowledged. */
export const PLAYER = `let move = 0;
setInterval(() => {
  const own = ++move;
  const server = require("net").connect(${PORT}, process.argv[1]).setTimeout(10000, () => server.destroy());
  server.on("error", () => {}).on("data", (answer) => String(answer) === "saved" && console.log(own)).write(String(own));
}, 500);`;
