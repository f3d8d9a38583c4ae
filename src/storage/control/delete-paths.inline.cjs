// Deletes paths of the box, but only empties those in the first argument's list. A link is removed, never followed.
// It is sent as text, because a stopped box may still have an older walledbox.
const { lstatSync, readdirSync, rmSync } = require("node:fs");

const [scratch = "", ...paths] = process.argv.slice(1);
const isScratch = (/** @type {string} */ path) => scratch.split(":").includes(path);
const look = (/** @type {string} */ path) => lstatSync(path, { throwIfNoEntry: false });
const remove = (/** @type {string | Buffer} */ path) => rmSync(path, { recursive: true, force: true });

try {
  const missing = paths.find((path) => !isScratch(path) && !look(path));
  if (missing) throw new Error(`${missing} does not exist, so nothing was deleted.`);
  for (const path of paths) {
    if (!isScratch(path)) remove(path);
    else if (look(path)?.isDirectory())
      for (const name of readdirSync(path, "buffer")) remove(Buffer.concat([Buffer.from(`${path}/`), name]));
  }
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
