// All of a process's connections to a pod's engine are streams of one HTTP/2 session, over one `kubectl exec`.
// image/engine/relay.cjs is the other end.

import { type ClientHttp2Session, connect } from "node:http2";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { socketToProgram } from "../lib/program-socket.ts";
import { MIB } from "../lib/size.ts";
import { parsePodHost } from "./address.ts";
import { kubectlCommand, kubectlReason } from "./kubectl.ts";
import { ENGINE_CONTAINER, podName, RELAY_SOCKET } from "./names.ts";

const PING_EVERY_MS = 10_000;
/** Counted, not timed, since a slow reader of our own output blocks this process for as long as it likes. */
const MISSED_PINGS = 4;

const coded = (message: string, code: string) => Object.assign(new Error(message), { code });

/** A node that is cut off says nothing, and a load balancer ends a connection that is idle. */
function keepAlive(session: ClientHttp2Session): void {
  let missed = 0;
  const timer = setInterval(() => {
    if (session.closed || session.destroyed) return;
    if (missed++ === MISSED_PINGS) return session.destroy(coded("the pod stopped answering", "ECONNRESET"));
    session.ping((error) => {
      if (!error) missed = 0;
    });
  }, PING_EVERY_MS).unref();
  session.once("close", () => clearInterval(timer));
}

/** Starts a session on `socket`. It keeps the process alive only while one of its connections would. */
export function multiplex(socket: Socket) {
  const settings = { initialWindowSize: 4 * MIB };
  const session = connect("http://relay", { createConnection: () => socket, settings, maxSessionMemory: 256 });
  let failure: Error | undefined;
  const noteFailure = (error: Error) => {
    failure ??= error;
  };
  socket.prependListener("error", noteFailure);
  session.on("error", noteFailure).once("connect", () => session.destroyed || session.setLocalWindowSize(64 * MIB));
  session.once("close", () => socket.destroy());
  keepAlive(session);

  const held = new Set<Duplex>();
  function hold(connection: Duplex, isHeld: boolean): void {
    if (isHeld) held.add(connection);
    else held.delete(connection);
    if (held.size > 0) socket.ref();
    else socket.unref();
  }

  /** A connection that Node's HTTP client can use as a socket. */
  function open(): Duplex {
    const stream = session.request({ ":method": "CONNECT", ":authority": "engine" });
    const connection = new Duplex({
      allowHalfOpen: false,
      read: () => void stream.resume(),
      write: (chunk, _encoding, done) => void stream.write(chunk, () => done()),
      final(done) {
        stream.end();
        done();
      },
      destroy(error, done) {
        stream.destroy();
        hold(connection, false);
        done(error);
      },
    });
    const broke = () => connection.destroy(failure ?? coded("the connection to the pod broke", "ECONNRESET"));
    let hasEnded = false;
    stream.on("response", (headers) => {
      if (headers[":status"] !== 200) connection.destroy(coded("the pod's engine is not running", "ECONNREFUSED"));
    });
    stream.on("data", (chunk) => connection.push(chunk) || stream.pause());
    stream.on("end", () => {
      // Node also ends a stream whose session was lost, which must not pass for the whole.
      hasEnded = !session.destroyed && !stream.rstCode;
      if (hasEnded) connection.push(null);
      else broke();
    });
    stream.on("error", () => {}).on("close", () => hasEnded || broke());
    hold(connection, true);
    return Object.assign(
      connection.on("error", () => {}),
      {
        ref: () => connection.destroyed || hold(connection, true),
        unref: () => hold(connection, false),
        setKeepAlive() {},
        setNoDelay() {},
        setTimeout() {},
      },
    );
  }

  return { open, isOpen: () => !(session.closed || session.destroyed || socket.destroyed), socket };
}

type PodEndpoint = { host: string; variables?: Record<string, string> };

function execRelay({ host, variables }: PodEndpoint): Socket {
  const pod = parsePodHost(host);
  if (!pod) throw new Error(`${host} is a namespace, and each box in it has its own engine`);
  const relay = ["socat", "-b", "65536", "STDIO", `UNIX-CONNECT:${RELAY_SOCKET}`];
  const words = ["exec", "-i", podName(pod.set), "-c", ENGINE_CONTAINER, "--", ...relay];
  const { args, env } = kubectlCommand({ ...pod, variables }, words);
  const toError = (stderr: string) => coded(kubectlReason(stderr), "ECONNRESET");
  return socketToProgram(["kubectl", ...args], env, { isBound: true, toError });
}

// Shared by the whole process, since one command may connect to an engine several times.
const sessions = new Map<string, ReturnType<typeof multiplex>>();
const keyOf = ({ host, variables }: PodEndpoint) => JSON.stringify([host, variables]);

export function podDialler(endpoint: PodEndpoint): () => Duplex {
  return () => {
    let session = sessions.get(keyOf(endpoint));
    if (!session?.isOpen()) session = multiplex(execRelay(endpoint));
    sessions.set(keyOf(endpoint), session);
    return session.open();
  };
}

/** For a pod that has been replaced, whose end kubectl may not have noticed yet. */
export function hangUp(endpoint: PodEndpoint): void {
  sessions.get(keyOf(endpoint))?.socket.destroy();
}
