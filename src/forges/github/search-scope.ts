/** Whether a search is held to the repository: by one `repo:` that no quote, bracket, OR or other scope undoes. */
export function searchesOnly(repository: string, query: unknown): boolean {
  if (typeof query !== "string" || query.includes("\\") || query.match(/(repo|org|user|owner):/gi)?.length !== 1) {
    return false;
  }
  let outer = query.replace(/"[^"]*"/g, "_");
  for (let depth = 0; depth < 5; depth++) outer = outer.replace(/\([^()]*\)/g, "_");
  const words = outer.split(" ");
  if (/["()]|\b(OR|NOT)\b/i.test(outer)) return false;
  return words.some((word) => word.toLowerCase() === `repo:${repository.toLowerCase()}`);
}
