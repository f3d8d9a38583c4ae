const RIGHTS = { contents: "write", issues: "write", pull_requests: "write", actions: "read", statuses: "read" };
const MAX_NAME_LENGTH = 40;
const EXPIRES_IN_DAYS = 90;

/** GitHub's page for a new fine-grained token, filled in as far as a link can: it cannot select a repository. */
export function tokenPage(repository: string): string {
  const [owner = "", name = ""] = repository.split("/");
  const query = new URLSearchParams({
    name: `walledbox ${name}`.slice(0, MAX_NAME_LENGTH),
    description: `For the walledbox gate. Only ${repository}.`,
    target_name: owner,
    expires_in: String(EXPIRES_IN_DAYS),
    ...RIGHTS,
  });
  return `https://github.com/settings/personal-access-tokens/new?${query}`;
}

/** The link has at times lost its values, so the steps name all of them. */
export function tokenSteps(repository: string): string {
  return `Make a fine-grained token for ${repository}:

  ${tokenPage(repository)}

  1. Resource owner: ${repository.split("/")[0]}
  2. Repository access: "Only select repositories", then ${repository} and no other.
     The link cannot do this step for you.
  3. Read and write: Contents, Issues, Pull requests.
     Read-only: Actions, Commit statuses, Metadata (which GitHub adds by itself).
     Nothing else. Above all, no Administration and no Workflows.
  4. Generate the token and copy it.
`;
}
