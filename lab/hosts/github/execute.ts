import {
  buildSchema,
  Kind,
  KnownFragmentNamesRule,
  NoUndefinedVariablesRule,
  NoUnusedFragmentsRule,
  NoUnusedVariablesRule,
  parse,
  type SelectionSetNode,
  validate,
  valueFromASTUntyped,
} from "graphql";

/** A field is a value, or a function of its arguments. One that is missing is null. */
export type Thing = Record<string, unknown>;

// The checks of GitHub's that need no schema.
const RULES = [KnownFragmentNamesRule, NoUndefinedVariablesRule, NoUnusedFragmentsRule, NoUnusedVariablesRule];
const NO_SCHEMA = buildSchema("type Query { nothing: Int }");
const INTERFACES = new Set(["Node", "Actor", "Comment", "RepositoryOwner"]);

/** Runs a GraphQL request over plain objects. */
export function execute(request: { query: string; variables?: Thing }, roots: { query: Thing; mutation: Thing }) {
  const document = parse(request.query);
  const invalid = validate(NO_SCHEMA, document, RULES);
  if (invalid.length > 0) return { errors: invalid.map(({ message }) => ({ message })) };
  if (/\bprojectCards\b/.test(request.query))
    return { errors: [{ message: "Projects (classic) is being deprecated." }] };
  const fragments = document.definitions.filter((node) => node.kind === Kind.FRAGMENT_DEFINITION);
  const errors: { type: string; message: string; path: string[] }[] = [];

  function complete(value: unknown, set: SelectionSetNode | undefined): unknown {
    if (value === undefined || value === null || !set) return value ?? null;
    return Array.isArray(value) ? value.map((item) => complete(item, set)) : select(value as Thing, set, {});
  }

  function select(thing: Thing, set: SelectionSetNode, result: Thing): Thing {
    for (const node of set.selections) {
      if (node.kind !== Kind.FIELD) {
        const fragment =
          node.kind === Kind.FRAGMENT_SPREAD ? fragments.find((one) => one.name.value === node.name.value) : node;
        const type = fragment?.typeCondition?.name.value ?? "Node";
        if (fragment && (type === thing.__typename || INTERFACES.has(type)))
          select(thing, fragment.selectionSet, result);
        continue;
      }
      const key = (node.alias ?? node.name).value;
      const field = thing[node.name.value];
      const given = (node.arguments ?? []).map(({ name, value }) => [
        name.value,
        valueFromASTUntyped(value, request.variables),
      ]);
      try {
        result[key] = complete(
          typeof field === "function" ? field(Object.fromEntries(given)) : field,
          node.selectionSet,
        );
      } catch (error) {
        result[key] = null;
        const { message } = error as Error;
        errors.push({
          type: message.startsWith("Could not resolve") ? "NOT_FOUND" : "FORBIDDEN",
          message,
          path: [key],
        });
      }
    }
    return result;
  }

  const operation = document.definitions.find((node) => node.kind === Kind.OPERATION_DEFINITION);
  const root = operation?.operation === "mutation" ? roots.mutation : roots.query;
  const data = operation && select(root, operation.selectionSet, {});
  return errors.length > 0 ? { data, errors } : { data };
}
