/** A word whose value is known only when the line runs is undefined. */
export type ShellWord = string | undefined;

/** `/usr/bin/git` is git. */
export function programName(words: ShellWord[]): string {
  return words[0]?.split("/").at(-1) ?? "";
}

type Arguments = { options: [name: string, value?: ShellWord][]; operands: ShellWord[] };

/** Splits as getopt does. `valued` names the options that take a value; `stop` ends at the first operand. */
export function splitArguments(args: ShellWord[], valued: string[], { stop = false } = {}): Arguments {
  const split: Arguments = { options: [], operands: [] };
  for (let index = 0; index < args.length; index++) {
    const word = args[index];
    const isOption = word !== undefined && /^-./.test(word);
    if (word === "--" || (stop && !isOption)) {
      return { ...split, operands: [...split.operands, ...args.slice(word === "--" ? index + 1 : index)] };
    }
    if (!isOption) split.operands.push(word);
    else if (word.startsWith("--")) {
      const [name = "", ...value] = word.split("=");
      if (value.length > 0) split.options.push([name, value.join("=")]);
      else split.options.push(valued.includes(name) ? [name, args[++index]] : [name]);
    } else {
      for (let at = 1; at < word.length; at++) {
        const name = `-${word[at]}`;
        split.options.push(valued.includes(name) ? [name, word.slice(at + 1) || args[++index]] : [name]);
        if (valued.includes(name)) break;
      }
    }
  }
  return split;
}

export function hasOption({ options }: Arguments, ...names: string[]): boolean {
  return options.some(([name]) => names.includes(name));
}

export function optionValues({ options }: Arguments, ...names: string[]): ShellWord[] {
  return options.filter(([name]) => names.includes(name)).map(([, value]) => value);
}
