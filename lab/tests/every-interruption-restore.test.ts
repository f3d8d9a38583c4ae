import { testEveryInterruption } from "../support/every-interruption.ts";
import { restoring } from "../support/long-commands.ts";

testEveryInterruption(restoring, { lastStep: "Switching to the new container" });
