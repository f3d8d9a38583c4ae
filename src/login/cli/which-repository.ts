import { usageFailure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { githubRepository } from "../../policy/repository.ts";
import type { Walls } from "../../policy/schema.ts";

export const REPO_OPTION = [
  "--repo <repository>",
  "OWNER/NAME or its address (default: the box's, or this folder's origin)",
] as const;

/** The GitHub repository that a login or logout is about. */
export async function whichRepository(repo: string | undefined, walls: Walls): Promise<string> {
  if (repo !== undefined) {
    const named =
      githubRepository(repo) ?? githubRepository(`https://github.com/${repo.replace(/^github\.com\//, "")}`);
    if (named) return named;
    throw usageFailure("--repo must be OWNER/NAME, or the address of a repository on github.com.");
  }
  const origin = () => runProgram("git", ["remote", "get-url", "origin"]).then(String, () => "");
  const found = githubRepository(walls.repository.url || (await origin()).trim());
  if (found) return found;
  throw usageFailure(
    "No repository on github.com was found to log in to or out of.",
    "Name one with --repo OWNER/NAME. A box uses the token for the one that repository.url in its walls.toml names.",
  );
}
