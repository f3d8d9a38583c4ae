import { testEveryInterruption } from "../support/every-interruption.ts";
import { destroying } from "../support/long-commands.ts";

testEveryInterruption(destroying, { lastStep: "Deleting the volumes" });
