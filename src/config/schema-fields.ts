import * as z from "zod";

/** The fields of a table's schema, or undefined for any other value's. */
export function getFields(schema: z.core.$ZodType): Record<string, z.core.$ZodType> | undefined {
  if (schema instanceof z.ZodObject) return schema.shape;
  const isWrapped =
    schema instanceof z.ZodPrefault || schema instanceof z.ZodDefault || schema instanceof z.ZodOptional;
  return isWrapped ? getFields(schema.unwrap()) : undefined;
}

/** Every key that a file may set, tables included. */
export function listKeyPaths(schema: z.core.$ZodType): string[][] {
  return Object.entries(getFields(schema) ?? {}).flatMap(([key, field]) => [
    [key],
    ...listKeyPaths(field).map((path) => [key, ...path]),
  ]);
}
