import { testEveryInterruption } from "../support/every-interruption.ts";
import { snapshotting } from "../support/long-commands.ts";

testEveryInterruption(snapshotting, { lastStep: "Saving the system" });
