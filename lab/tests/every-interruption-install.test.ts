import { testEveryInterruption } from "../support/every-interruption.ts";
import { installing } from "../support/long-commands.ts";

testEveryInterruption(installing, { lastStep: "Checking the walls" });
