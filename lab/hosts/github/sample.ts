/** A private repository that the lab's GitHub always has, and a made-up token that reaches only it. */
export const SAMPLE = {
  repository: "lab/sample",
  files: { "README.md": "# Sample\n", ".github/workflows/ci.yml": "on: push\n" },
  token: "github_pat_made_up_for_the_lab_5d1c7e9a3b",
};
