import { note } from "../../cli/output.ts";
import type { Home } from "../../config/home.ts";
import { recordedVariables } from "../../kill/control/known-engines.ts";
import { errorMessage, usageFailure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { type Cluster, openCluster } from "../cluster.ts";

/**
 * Two kubeconfigs can give different clusters one name, such as "default". An address has one record and one entry in
 * kubernetes.toml, so the second cluster would take the first one's place, and `kill` would miss the first.
 */
export async function refuseOtherCluster(home: Home, cluster: Cluster): Promise<void> {
  const { access, address } = cluster;
  const variables = recordedVariables(home, address);
  if (!variables || variables.KUBECONFIG === access.variables?.KUBECONFIG) return;
  const kubeconfig = variables.KUBECONFIG || "kubectl's default kubeconfig";
  const server = await cluster.server();
  const recorded = await openCluster({ ...access, variables })
    .server()
    .catch((error) => {
      note(`Warning: ${kubeconfig} no longer leads to ${address}, which now means ${server}. ${errorMessage(error)}`);
      return server;
    });
  if (recorded === server) return;
  throw usageFailure(
    `${address} already means the cluster at ${recorded}, through ${kubeconfig}. In this kubeconfig it leads to ${server}.`,
    `Give this one another name, with \`kubectl config rename-context ${shellWord(access.context)} NAME\`, and use that in the address.`,
  );
}
