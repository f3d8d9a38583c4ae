import { type FieldNode, Kind, parse, type VariableDefinitionNode } from "graphql";
import { isObject } from "../../lib/is-object.ts";
import { shortened } from "../../lib/plain-text.ts";
import { malformed, type Refusal } from "../refusal.ts";
import { type Operation, readArguments } from "./graphql-operation.ts";
import { outwardRead, refuseRead } from "./graphql-reads.ts";
import { notListed } from "./refusal.ts";
import { type Fields, judgeWrite, type Policy, readTitle, type Write } from "./write.ts";

const MUTATIONS = new Map<string, [Write["type"], Write["action"]]>([
  ["createIssue", ["issue", "open"]],
  ["updateIssue", ["issue", "edit"]],
  ["closeIssue", ["issue", "close"]],
  ["reopenIssue", ["issue", "reopen"]],
  ["addAssigneesToAssignable", ["issue", "edit"]],
  ["removeAssigneesFromAssignable", ["issue", "edit"]],
  ["replaceActorsForAssignable", ["issue", "edit"]],
  ["createPullRequest", ["pull-request", "open"]],
  ["updatePullRequest", ["pull-request", "edit"]],
  ["closePullRequest", ["pull-request", "close"]],
  ["reopenPullRequest", ["pull-request", "reopen"]],
  ["markPullRequestReadyForReview", ["pull-request", "edit"]],
  ["convertPullRequestToDraft", ["pull-request", "edit"]],
  ["requestReviews", ["pull-request", "edit"]],
  ["requestReviewsByLogin", ["pull-request", "edit"]],
  ["disablePullRequestAutoMerge", ["pull-request", "edit"]],
  ["addPullRequestReview", ["pull-request", "review"]],
  ["mergePullRequest", ["pull-request", "merge"]],
  ["enablePullRequestAutoMerge", ["pull-request", "merge"]],
  ["enqueuePullRequest", ["pull-request", "merge"]],
  ["updatePullRequestBranch", ["pull-request", "merge"]],
  ["addComment", ["comment", "open"]],
  ["addPullRequestReviewThreadReply", ["comment", "open"]],
  ["updateIssueComment", ["comment", "edit"]],
  ["resolveReviewThread", ["comment", "close"]],
  ["unresolveReviewThread", ["comment", "reopen"]],
  ["deleteIssueComment", ["comment", "delete"]],
  ["addLabelsToLabelable", ["label", "edit"]],
  ["removeLabelsFromLabelable", ["label", "edit"]],
  ["deleteRef", ["branch", "delete"]],
]);

const MAX_MUTATIONS = 20;
const ID_FIELD = /^id$|Ids?$/;
/** Ids of what is attached to the thing being changed. Every other id names something that changes. */
const ATTACHED_ID = /^(clientMutation|assignee|actor|user|team|bot|label|milestone|issueType)Ids?$/;

/** The alias under which the gate asks for the address of what was opened, whatever the box asked for. */
export const OPENED_ALIAS = "walledboxOpened";
const OPENED_FIELD: Record<string, string> = { createIssue: "issue", createPullRequest: "pullRequest" };

export type Mutation = {
  /** Its key in the reply. */
  key: string;
  write: Write;
  title: string | undefined;
  /** These must still be shown to be in the repository. */
  nodeIds: unknown[];
  labelIds: unknown[];
  input: Fields;
};

/** The field with its input moved into a variable of the gate's own. */
function withInput(root: FieldNode, variable: string): [FieldNode, readonly VariableDefinitionNode[]] {
  const name = root.name.value;
  const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input!`;
  const opened = OPENED_FIELD[name] ? `{ ${OPENED_ALIAS}: ${OPENED_FIELD[name]} { url } }` : "";
  const [model] = parse(`mutation ($${variable}: ${type}) { ${name}(input: $${variable}) ${opened} }`).definitions;
  const field = model?.kind === Kind.OPERATION_DEFINITION ? model.selectionSet.selections[0] : undefined;
  if (model?.kind !== Kind.OPERATION_DEFINITION || field?.kind !== Kind.FIELD) throw new Error("Not a mutation.");
  const selections = [...(root.selectionSet?.selections ?? []), ...(field.selectionSet?.selections ?? [])];
  const selectionSet = { kind: Kind.SELECTION_SET, selections } as const;
  return [{ ...root, arguments: field.arguments, selectionSet }, model.variableDefinitions ?? []];
}

/** Judges a mutation, and gives it as it is to be sent. */
export function judgeMutation(
  operation: Operation,
  policy: Policy,
): Refusal | { operation: Operation; mutations: Mutation[] } {
  if (operation.roots.length > MAX_MUTATIONS) return malformed(`a request may hold at most ${MAX_MUTATIONS} mutations`);
  const mutations: Mutation[] = [];
  const roots: FieldNode[] = [];
  const variables = { ...operation.variables };
  const variableDefinitions = [...(operation.definition.variableDefinitions ?? [])];
  for (const root of operation.roots) {
    const listed = MUTATIONS.get(root.name.value);
    if (!listed) return notListed(`the mutation ${shortened(root.name.value, 60)}`);
    const write = { type: listed[0], action: listed[1] };
    const { input } = readArguments(root, operation);
    if (!isObject(input)) return malformed("a mutation needs its input");
    const judged = judgeWrite(write, input, policy);
    if ("rule" in judged) return judged;
    const outward = outwardRead(root, operation);
    if (outward) return refuseRead(policy.repository, outward);
    const nodeIds = Object.entries(input)
      .filter(
        ([name, value]) => ID_FIELD.test(name) && !ATTACHED_ID.test(name) && value !== null && value !== undefined,
      )
      .flatMap(([, value]) => value);
    if (nodeIds.length === 0) return malformed("a mutation must name what it changes by id");

    const variable = `walledboxInput${roots.length}`;
    if (variable in variables) return malformed(`the variable ${variable} is kept for the gate`);
    const [field, definitions] = withInput(root, variable);
    roots.push(field);
    variables[variable] = judged.fields;
    variableDefinitions.push(...definitions);
    const labelIds = [input.labelIds ?? [], input.labels ?? []]
      .flat()
      .map((label) => (isObject(label) ? label.labelId : label));
    mutations.push({ key: (root.alias ?? root.name).value, write, title: readTitle(input), nodeIds, labelIds, input });
  }
  const definition = { ...operation.definition, variableDefinitions };
  return { operation: { ...operation, definition, roots, variables }, mutations };
}
