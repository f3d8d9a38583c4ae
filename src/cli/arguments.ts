import { InvalidArgumentError } from "commander";
import { settingsSchema } from "../config/settings.ts";

// Parsers for the values of flags.

export function modelName(text: string): string {
  if (settingsSchema.shape.model.safeParse(text).success) return text;
  throw new InvalidArgumentError('It must be a model\'s name, such as "opus" or "sonnet".');
}

export function wholeNumber(least: number, most: number) {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}
