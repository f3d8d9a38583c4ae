import { expect, test } from "vitest";
import { makeHome, sh } from "../../checkout/test-rig.ts";
import { stageFiles } from "./stage.ts";

const CHECKOUT = `mkdir outside; echo secret >outside/key; git init -q repo; cd repo; mkdir app moved other
  touch app/run app/gone moved/key other/file app/.env; chmod +x app/run; echo .env >.gitignore
  ln -s run app/inner; ln -s ../../outside/key app/outer; ln -s ../../repo/app/run app/around; ln -s .env app/hidden
  git add .; git commit -qm one; rm -r app/gone moved; ln -s ../outside moved; touch 'app/new é'
  git init -q app/nested; touch app/nested/file app/nested/.env; echo .env >app/nested/.git/info/exclude`;

async function staged(places, script = "") {
  const home = makeHome(`${CHECKOUT}\n${script}`);
  await stageFiles(`${home}/repo`, places, `${home}/stage`);
  const listing = sh(home, "cd stage; test -x app/run; find . ! -type d -printf '%P %l\\n' | LC_ALL=C sort");
  return Buffer.from(listing, "latin1").toString().trim().split(/ ?\n/);
}

const APP = ["app/around run", "app/hidden .env", "app/inner run", "app/nested/file", "app/new é", "app/run"];

test("a build gets what git does not ignore, and no link to anything else", async () => {
  expect(await staged([""])).toEqual([".gitignore", ...APP, "other/file"]);
});

test("only the places that are named are copied", async () => {
  expect(await staged(["app", "missing"])).toEqual(APP);
});

test("a file that one of the owner's filters may have decrypted is left out, and a Git LFS file is not", async () => {
  const script = `git config filter.crypt.smudge cat; git config filter.lfs.smudge cat; touch app/key app/unknown
    printf 'key filter=crypt\\nrun filter=lfs\\nunknown filter=other\\n' >.gitattributes`;
  expect(await staged(["app"], script)).toEqual([...APP, "app/unknown"]);
});
