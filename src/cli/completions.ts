import { type Command, Option } from "commander";
import { textOnly } from "../lib/commands.ts";
import { usageFailure } from "../lib/failure.ts";
import { say } from "./output.ts";

// Each shell asks the program itself, so that the script never goes out of date.
const SCRIPTS: Record<string, string> = {
  bash: `_walledbox() { COMPREPLY=($(compgen -W "$(walledbox completions --after -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "\${COMP_WORDS[COMP_CWORD]}")); }
complete -o default -F _walledbox walledbox`,
  zsh: `_walledbox() { compadd -- \${(f)"$(walledbox completions --after -- "\${(@)words[2,CURRENT-1]}")"} || _files; }
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _walledbox walledbox`,
  fish: "complete --command walledbox --arguments '(walledbox completions --after -- (commandline --tokenize --cut-at-cursor --current-process)[2..])'",
};

const names = (command: Command) => [command.name(), ...command.aliases()];

export function define(command: Command): void {
  textOnly(command)
    .argument("[shell...]", "bash, zsh or fish")
    .addOption(new Option("--after", "list what can follow these words").hideHelp())
    .action((words: string[], { after }: { after?: boolean }) => {
      if (!after) {
        const script = SCRIPTS[words.join(" ")];
        if (!script) throw usageFailure("Name a shell: bash, zsh or fish.");
        return say(script);
      }
      const reached = words.reduce(
        (parent, word) => parent.commands.find((each) => names(each).includes(word)) ?? parent,
        command.parent ?? command,
      );
      const help = reached.createHelp();
      const commands = help.visibleCommands(reached).flatMap(names);
      const flags = help.visibleOptions(reached).flatMap(({ long }) => long ?? []);
      say([...commands, ...flags].join("\n"));
    });
}
