/** What GitHub's runner would make of a workflow's one step: its script, and its variables with `token` filled in. */
export function stepOf(workflow: string, token: string): { script: string; env: Record<string, string> } {
  const [, variables, script] = / {8}shell: node \{0\}\n {8}env:\n(.*?) {8}run: \|\n(.*)$/s.exec(workflow) ?? [];
  if (variables === undefined || script === undefined) throw new Error("The workflow has no step that Node runs.");
  const filled = variables.replace(/\$\{\{ github\.token \}\}/, JSON.stringify(token));
  if (`${filled}${script}`.includes("${{")) throw new Error("The workflow has an expression that the lab cannot fill.");
  const pairs = [...filled.matchAll(/(\w+): (.*)/g)].map(([, name, value = ""]) => [name, JSON.parse(value)]);
  return { script: script.replace(/^ {10}/gm, ""), env: Object.fromEntries(pairs) };
}
