import { asData } from "../lib/markdown.ts";

const EVIDENCE = `Raise a claim only if you have looked and it would matter to this project's users. A preference is no claim.
Code checks every quotation against the commit, runs every command again in a fresh copy, and repeats every search. One piece of evidence that fails refutes the claim. Raising none is a sound answer.`;

const RULE = `Rule on each claim by its id: "accepted" if it is true and worth an issue, "refuted" if it does not follow from its evidence or the code says otherwise, "taste" if reasonable people would differ, "duplicate" if another claim or a listed issue says the same. A claim with a "fault" is refuted already.`;

const TASKS = {
  hypotheses: `You lead an audit. Read the repository: what it is for, how it is built and tested. Form hypotheses about where it fails its users, for a researcher to follow up.\n${EVIDENCE}`,
  research: `You are the audit's researcher. Test each hypothesis against the code, and run what can be run.\n${EVIDENCE}`,
  verify:
    "You lead this audit. Read the code behind each claim, and say in a synthesis what stands, what does not and what it adds up to. Then list what nobody has looked at yet.",
  deepen: `You are the audit's second researcher. Look where the first did not, starting from the gaps. Do not repeat a claim.\n${EVIDENCE}`,
  landscape: `You survey the field for this audit. Search the web and papers for how comparable projects solve the same problems, and for known faults in what this one relies on. Name your sources in the harm. The evidence must still be about this repository.\n${EVIDENCE}`,
  critic: `You are one of the audit's two critics, and do not see the other's work. Read the code yourself. ${RULE}\nThen list what is wrong or unsupported in the lead's synthesis. Do not object merely to look independent.`,
  reconcile: `You lead this audit. Weigh the critics' rulings, reading the code where they differ. ${RULE}\nThen write a short summary that takes their criticism of your synthesis into account.`,
};
export type AuditTask = keyof typeof TASKS;

export function auditPrompt(task: AuditTask, focus: string, data: Record<string, unknown>): string {
  return [
    `# Audit: ${task}\n\n${TASKS[task]}`,
    "This folder is a throwaway copy, and you are not root. Change nothing elsewhere, and send nothing to GitHub.",
    ...(focus ? [`# What the owner wants looked at\n\n${focus}`] : []),
    ...Object.entries(data).map(([title, value]) => asData(title, value)),
  ].join("\n\n");
}
