import * as z from "zod";

export const profileSchema = z
  .enum(["walled", "trusted"], 'must be "walled" or "trusted"')
  .default("walled")
  .describe(
    '"walled" keeps every wall up. "trusted" is for your own code on your own machine: the box gets an open network, the engine\'s socket, and logins kept in the box. ' +
      "With that socket the agent can undo every wall of every box on the engine.",
  );

export const isTrusted = (walls: { profile: string }) => walls.profile === "trusted";

/** What a trusted box goes without. */
export const DOWN_WHEN_TRUSTED = ["No host files", "Web only", "No credentials inside", "the spending cap"];
