import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { boxNamed } from "../support/box.ts";
import { lab, sampleRepository, scratchFolder } from "../support/lab.ts";
import { begin, CLI, docker, run, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const labHost = lab.variables.DOCKER_HOST;

test("an engine that was named and does not answer is explained, and never swapped for another", async () => {
  const DOCKER_HOST = `unix://${scratchFolder()}/none.sock`;
  const { code, stderr } = await walledbox(["start", "--box", "never", "--yes"], { env: { DOCKER_HOST } });
  expect(code).toBe(1);
  expect(stderr).toBe(
    `walledbox: No Docker engine answers at ${DOCKER_HOST} (from DOCKER_HOST): there is no socket there.\n` +
      "Next: Start that engine, or change DOCKER_HOST.\n",
  );
});

test("a context is honoured, also one that is not a local socket", async () => {
  const box = boxNamed();
  await succeeds(box.cli(["start", "--repo", sampleRepository()]));
  onTestFinished(() => box.destroy());
  const relay = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: labHost.replace("unix://", ""), allowHalfOpen: true });
    for (const socket of [client, engine]) socket.on("error", () => {});
    client.pipe(engine).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const host = `tcp://127.0.0.1:${relay.address().port}`;

  const env = { DOCKER_HOST: "", DOCKER_CONFIG: scratchFolder(), PATH: `/usr/bin:${process.env.PATH}` };
  await succeeds(docker(["context", "create", "far", "--docker", `host=${host}`], { env }));
  await succeeds(docker(["context", "use", "far"], { env }));
  expect(JSON.parse(await succeeds(walledbox(["engine", "--json"], { env })))).toMatchObject({ host });
  expect(await box.sh("cat - README.md; exit 4", { env, input: "far " })).toMatchObject({
    code: 4,
    stdout: "far # Sample\n",
  });

  relay.close();
  expect((await walledbox(["list"], { env })).stderr).toMatch(
    /No Docker engine answers .*context "far".*connection refused/s,
  );
});

/** Serves ssh on that machine's own loopback, to a key that only this test has. Gives the variables that lead there. */
async function sshTo(enter, engineSocket) {
  const folder = scratchFolder();
  const setUp = `cd "$0"; mkdir .ssh bin home; ssh-keygen -qN '' -t ed25519 -f key; cp key.pub .ssh/authorized_keys; dropbearkey -t ed25519 -f host
    echo "root:x:0:0::$0:/bin/sh" >passwd; mount --bind passwd /etc/passwd; ln -s "$1" /run/docker.sock; ln -s "$2" home/cache
    printf '#!/bin/sh\\nexec nsenter %s ssh -F /dev/null -i %s/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error "$@"\\n' "$3" "$0" | sed 's# ssh # /usr/bin/ssh #' >bin/ssh
    chmod +x bin/ssh; echo ready; exec dropbear -F -s -p 127.0.0.1:2222 -r host -P pid`;
  const server = begin(
    "nsenter",
    [...enter, "sh", "-ec", setUp, folder, engineSocket, join(lab.home, "cache"), enter.slice(0, 3).join(" ")],
    { timeoutMs: 600_000 },
  );
  onTestFinished(() => void server.child.kill());
  const env = {
    DOCKER_HOST: "",
    DOCKER_CONFIG: folder,
    WALLEDBOX_HOME: join(folder, "home"),
    PATH: `${folder}/bin:/usr/bin:${process.env.PATH}`,
  };
  await waitFor(
    "the ssh server",
    () =>
      server.output.stdout.includes("ready") &&
      succeeds(run("ssh", ["-p", "2222", "root@127.0.0.1", "echo in"], { env })),
  );
  await succeeds(docker(["context", "create", "far", "--docker", "host=ssh://root@127.0.0.1:2222"], { env }));
  return { ...env, DOCKER_CONTEXT: "far" };
}

test("where no engine answers, a private one runs a box and changes nothing of the network, and can be used over ssh", {
  timeout: 600_000,
}, async () => {
  // A machine of its own: no link to any other, no engine's socket, and a firewall that nothing else changes.
  const home = scratchFolder();
  const setUp = "mount -t tmpfs none /run && ip link set lo up && echo ready && exec sleep 600";
  const machine = begin("unshare", ["--net", "--mount", "sh", "-c", setUp], { timeoutMs: 600_000 });
  await waitFor("the machine", () => machine.output.stdout.includes("ready"));
  const env = { DOCKER_HOST: "", DOCKER_CONFIG: home, WALLEDBOX_HOME: home };
  const enter = ["--target", String(machine.child.pid), "--net", "--mount"];
  const there = (...command) => run("nsenter", [...enter, ...command], { env });
  onTestFinished(async () => {
    await there(CLI, "engine", "stop");
    machine.child.kill();
  });
  const network = () =>
    succeeds(there("sh", "-c", "iptables-save | grep -v '^#'; ip -brief address; cat /proc/sys/net/ipv4/ip_forward"));
  const before = await network();

  expect(await there(CLI, "start", "--box", "own")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--yes"),
  });
  await succeeds(there("ip", "link", "add", "docker0", "type", "bridge"));
  expect((await there(CLI, "engine", "start", "--yes")).stderr).toContain("a private engine would delete it");
  await succeeds(there("ip", "link", "delete", "docker0"));
  const engine = JSON.parse(await succeeds(there(CLI, "engine", "start", "--yes", "--json")));
  expect(engine.private).toBe(true);

  // That machine can download nothing, so it is handed the image and the lab's downloads.
  const hand = `/usr/bin/docker -H ${labHost} save ${imageFor([])} | nsenter ${enter.join(" ")} /usr/bin/docker -H ${engine.host} load`;
  await succeeds(run("bash", ["-o", "pipefail", "-c", hand], { env, timeoutMs: 400_000 }));
  symlinkSync(join(lab.home, "cache"), join(home, "cache"));
  await succeeds(there(CLI, "start", "--box", "own"));
  const gateNetwork = ["inspect", "-f", "{{.HostConfig.NetworkMode}}", boxNamed("own").container("gate")];
  expect(await succeeds(there("/usr/bin/docker", "-H", engine.host, ...gateNetwork))).toBe("host");
  await succeeds(there(CLI, "exec", "--", "curl", "-fsS", "http://gate.walledbox.internal/"));
  expect(await succeeds(there("ss", "-Hlntu"))).toBe("");
  expect(await network()).toBe(before);

  const far = await sshTo(enter, engine.host.replace("unix://", ""));
  const overSsh = (...args) => succeeds(walledbox(args, { env: far }));
  await overSsh("start", "--box", "far", "--repo", sampleRepository());
  expect(await overSsh("exec", "--box", "far", "--", "cat", "README.md")).toBe("# Sample");
  expect(JSON.parse(await overSsh("list", "--json")).boxes).toMatchObject([
    { name: "far", state: "running" },
    { name: "own", state: "running" },
  ]);
  expect(await succeeds(walledbox(["list"]))).not.toContain("far");
  await overSsh("stop", "--box", "far");

  expect(await succeeds(there(CLI, "engine", "stop"))).toContain("has stopped");
  expect((await there(CLI, "list")).stderr).toContain("walledbox engine start");
});
