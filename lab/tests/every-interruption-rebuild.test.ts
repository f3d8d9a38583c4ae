import { testEveryInterruption } from "../support/every-interruption.ts";
import { rebuilding } from "../support/long-commands.ts";

testEveryInterruption(rebuilding, { lastStep: "Installing the packages" });
