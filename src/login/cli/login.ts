import type { Command } from "commander";
import { YES_TO_ENGINE } from "../../cli/options.ts";
import { textOnly } from "../../lib/commands.ts";
import { loginGithub } from "./login-github.ts";
import { loginModel } from "./login-model.ts";
import { loginProxy } from "./login-proxy.ts";
import { REPO_OPTION } from "./which-repository.ts";

export function define(command: Command): void {
  command
    .command("model")
    .description("store an API key for all boxes on the engine, from a hidden prompt or standard input")
    .option("--subscription", "sign in with Claude Code's own setup-token flow instead")
    .option("--workspace <id>", "the Anthropic workspace to use, for a key that is not tied to one")
    .option("-y, --yes", YES_TO_ENGINE)
    .action(loginModel);
  command
    .command("github")
    .description("store a fine-grained token for one repository, from a hidden prompt or standard input")
    .option(...REPO_OPTION)
    .option("-y, --yes", YES_TO_ENGINE)
    .action(loginGithub);
  textOnly(command.command("proxy"))
    .description("store USER:PASSWORD for the upstream proxy, from a hidden prompt or standard input")
    .option("-y, --yes", YES_TO_ENGINE)
    .action(loginProxy);
}
