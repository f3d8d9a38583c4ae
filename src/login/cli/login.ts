import { type Command, Option } from "commander";
import { YES_TO_ENGINE } from "../../cli/options.ts";
import { textOnly } from "../../lib/commands.ts";
import { wireFormatSchema } from "../../providers/provider.ts";
import { listLogins } from "./list-logins.ts";
import { loginGit } from "./login-git.ts";
import { loginGithub } from "./login-github.ts";
import { loginModel } from "./login-model.ts";
import { loginProxy } from "./login-proxy.ts";
import { ON_OPTION } from "./login-target.ts";
import { REPO_OPTION } from "./which-repository.ts";

export function define(command: Command): void {
  command
    .command("model")
    .description("store an API key for all boxes on the engine, from a hidden prompt or standard input")
    .option(
      "--provider <name>",
      "anthropic (the default), openai, bedrock, foundry, or your own name for another address",
    )
    .option("--url <url>", "the base address of that provider's API, which usually ends in /v1")
    .addOption(new Option("--format <format...>", "the wire formats that it speaks").choices(wireFormatSchema.options))
    .option("--region <region>", "the AWS region, for bedrock")
    .option("--resource <name>", "the resource's name, for foundry")
    .option("--no-key", "store only the address, for a server that needs no key")
    .option("--subscription", "sign in with Claude Code's own setup-token flow instead")
    .option("--workspace <id>", "the Anthropic workspace to use, for a key that is not tied to one")
    .action(loginModel);
  command
    .command("github")
    .description("store a fine-grained token for one repository, from a hidden prompt or standard input")
    .option(...REPO_OPTION)
    .action(loginGithub);
  command
    .command("git")
    .description("store a token for one repository on GitLab, Gitea or GitHub Enterprise, in the same way")
    .option(REPO_OPTION[0], "its address (default: the box's, or this folder's origin)")
    .action(loginGit);
  textOnly(command.command("proxy"))
    .description("store USER:PASSWORD for the upstream proxy, from a hidden prompt or standard input")
    .action(loginProxy);
  command
    .command("status")
    .description("list the stored logins to providers and repositories, without their keys")
    .action(listLogins);
  for (const each of command.commands) each.option(...ON_OPTION).option("-y, --yes", YES_TO_ENGINE);
}
