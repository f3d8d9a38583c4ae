export const GIT_HOST = "github.com";
export const API_HOST = "api.github.com";

export type GithubHost = typeof GIT_HOST | typeof API_HOST;

/** The value of the Authorization header. Git over HTTPS takes only Basic. */
export function authorization(host: GithubHost, token: string): string {
  return host === API_HOST ? `Bearer ${token}` : `Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
}
