import * as z from "zod";

/** Git drops angle brackets and line breaks from an identity, and some punctuation from its ends. */
const identityPart = z
  .string()
  .trim()
  .max(200)
  .regex(/^[^<>\p{Cc}\p{Cs}\p{Zl}\p{Zp}]*$/u, "must be one line, without < or >")
  .regex(
    /^(?![,:;"'\\]).*(?<![,:;"'\\])$/s,
    "must not begin or end with a quote, comma, colon, semicolon or backslash",
  );

/** `[git]` in box.toml. */
export const identitySchema = z.strictObject({
  name: identityPart
    .regex(/^$|[^\s.,:;"'\\]/, "must be a name")
    .default("")
    .describe(
      'The name on commits that are made in the box. Leave empty for "walledbox agent". If this or the email is set, each commit gets a Written-by trailer that names the agent.',
    ),
  email: identityPart
    .regex(/^(\S+@\S+)?$/, "must be an email address")
    .default("")
    .describe("The email address on commits that are made in the box. Leave empty for agent@walledbox.invalid."),
});
export type Identity = z.output<typeof identitySchema>;

export const hasIdentity = ({ name, email }: Identity) => name !== "" || email !== "";
