import { testEveryInterruption } from "../support/every-interruption.ts";
import { starting } from "../support/long-commands.ts";

testEveryInterruption(starting, { lastStep: "Run the project's commands" });
