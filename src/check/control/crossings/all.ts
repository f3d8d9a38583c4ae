import type { Installed } from "../../../policy/installed.ts";
import type { Crossing } from "../crossing.ts";
import { listedProviders } from "../twins/twin-walls.ts";
import { BRIDGES } from "./bridges.ts";
import { CAPS } from "./caps.ts";
import { CONTAINERS } from "./containers.ts";
import { CREDENTIALS, findProviderKey, PAST_DAILY_CAP } from "./credentials.ts";
import { driftCrossings } from "./drift.ts";
import { HOST_FILES } from "./host-files.ts";
import { REWRITE_MIRROR } from "./mirror.ts";
import { PRIVILEGES } from "./privileges.ts";
import { READ_ONLY } from "./read-only.ts";
import { RUNTIME } from "./runtime.ts";
import { SECRETS } from "./secrets.ts";
import { LABEL_OWN_TASK } from "./steering.ts";
import { NO_REPAIR, PAST_BUDGET, RETURN_AFTER_KILL } from "./supervisor.ts";
import { CLUSTER, WEB } from "./web.ts";

/** In rounds. The crossings of a round leave the twins fit for each other, so they can be tried side by side. */
export function allCrossings({ walls, sidecarImage, clusterHosts }: Installed, hasBoundSecret: boolean): Crossing[][] {
  const keys = listedProviders(walls).map(findProviderKey);
  return [
    [
      ...BRIDGES,
      ...CAPS,
      ...HOST_FILES,
      ...WEB,
      ...PRIVILEGES,
      ...READ_ONLY,
      ...CREDENTIALS,
      ...keys,
      ...driftCrossings(),
    ],
    [
      REWRITE_MIRROR,
      LABEL_OWN_TASK,
      ...(hasBoundSecret ? SECRETS : []),
      ...(sidecarImage ? CONTAINERS : []),
      ...(clusterHosts ? CLUSTER : []),
    ],
    walls.runtime ? RUNTIME : [],
    [NO_REPAIR],
    // After the sessions, which stop at the cap.
    [PAST_DAILY_CAP],
    [RETURN_AFTER_KILL],
    [PAST_BUDGET],
  ];
}
