import { spawn } from "node:child_process";
import { connect, Socket } from "node:net";
import { type Endpoint, localSocketPath } from "./endpoint.ts";

// An ssh server drops connections when too many are still logging in: Dropbear above 5, OpenSSH above 10.
const MAX_LOGINS = 4;
/** A request that waits for a container may say nothing for long after its login. */
const LOGIN_WITHIN_MS = 10_000;

function throughClient(endpoint: Endpoint): Socket {
  const { CONTAINER_CONNECTION, CONTAINER_HOST } = endpoint.variables ?? {};
  const client = CONTAINER_CONNECTION || CONTAINER_HOST ? "podman" : "docker";
  // One descriptor serves both directions, so the result is a real socket and can be half closed.
  // The shell stays, holding it open, so that the reason for a failure arrives before the end of the stream does.
  const script = '"$0" system dial-stdio <&3 >&3 || { echo >&2; exec 2>&-; sleep 5; }';
  const chosen = Object.entries({ ...process.env, ...endpoint.variables });
  const env = Object.fromEntries(chosen.filter(([, value]) => value !== ""));
  const child = spawn("sh", ["-c", script, client], { env, stdio: ["ignore", "ignore", "pipe", "pipe"] });
  const [, , stderr, socket] = child.stdio;
  if (!(socket instanceof Socket && stderr instanceof Socket)) throw new Error(`${client} could not be started`);
  let reason = "";
  stderr.on("data", (chunk) => {
    reason = `${reason}${chunk}`.slice(-2000);
  });
  stderr.on("end", () => {
    if (reason.endsWith("\n\n")) socket.destroy(new Error(reason.trim()));
  });
  child.on("error", (error) => socket.destroy(error));
  child.unref();
  stderr.unref();
  return socket;
}

type OnSocket = (error: Error | null, socket: Socket) => void;

/** Connects to the engine: by its socket when local, else through its own client, which brings ssh, TLS and contexts. */
export function diallerFor(endpoint: Endpoint): (options: unknown, onSocket: OnSocket) => Socket | undefined {
  const path = localSocketPath(endpoint);
  if (path) return () => connect(path);

  const waiting: OnSocket[] = [];
  const loggingIn = new Set<Socket>();
  function next(): undefined {
    const onSocket = loggingIn.size < MAX_LOGINS ? waiting.shift() : undefined;
    if (!onSocket) return;
    const socket = throughClient(endpoint);
    const makeWay = () => loggingIn.delete(socket) && next();
    loggingIn.add(socket);
    setTimeout(makeWay, LOGIN_WITHIN_MS).unref();
    onSocket(null, socket.once("data", makeWay).once("close", makeWay));
  }
  return (_options, onSocket) => {
    waiting.push(onSocket);
    return next();
  };
}
