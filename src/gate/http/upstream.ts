import { Agent, type ClientRequest, type ClientRequestArgs, type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import type { Duplex, Readable } from "node:stream";
import { formatAuthority } from "../../policy/host.ts";
import { GATE_LIMITS } from "../../policy/rules.ts";
import { type Destination, type Dialler, proxyRefusal } from "../dial.ts";

export type Outgoing = Destination & {
  isTls: boolean;
  method: string;
  target: string;
  /** In Node's raw form, complete with Host and the body's framing. */
  headers: string[];
  body: Buffer | Readable | undefined;
};

/** `upgraded` is the connection itself, once the server has switched protocols. */
export type Reply = { message: IncomingMessage; upgraded?: Socket };

type PoolOptions = ClientRequestArgs & { pool: string; open(): Promise<Socket> };

/** Keeps connections for reuse, apart by the addresses that were judged. It never looks a name up. */
class JudgedAgent extends Agent {
  override getName(options: PoolOptions): string {
    return options.pool;
  }

  override createConnection(options: PoolOptions, done: (error: Error | null, socket: Duplex) => void): undefined {
    options.open().then(
      (socket) => {
        // An idle connection that the server has closed must leave the pool.
        socket.allowHalfOpen = false;
        done(null, socket);
        socket.resume();
      },
      (error) => done(error, undefined as never),
    );
  }
}

// Shorter than most servers' own limit, so that a request seldom meets a closing connection. Only idle ones time out.
const IDLE_MS = 4000;

/** Sends a request. `onStart` is given each attempt, so that the caller can abort it. */
export function createSender(dialler: Dialler) {
  const agent = new JudgedAgent({ keepAlive: true, keepAliveMsecs: 60_000, maxFreeSockets: 32, timeout: IDLE_MS });

  return async function send(outgoing: Outgoing, onStart: (attempt: ClientRequest) => void): Promise<Reply> {
    const { host, port, addresses, isTls, method, target, body } = outgoing;
    const proxy = isTls ? undefined : dialler.httpProxyFor(outgoing);
    const open = async () => {
      if (proxy) return proxy.open();
      const { socket } = await dialler.open(outgoing);
      return isTls ? dialler.secure(socket, host) : socket;
    };
    const options: PoolOptions = {
      agent,
      open,
      pool: `${isTls} ${host} ${port} ${addresses}`,
      method,
      path: proxy ? `http://${formatAuthority(host, port).replace(/:80$/, "")}${target === "*" ? "" : target}` : target,
      headers: proxy ? [...outgoing.headers, ...(await proxy.headers())] : outgoing.headers,
      maxHeaderSize: 4 * GATE_LIMITS.headerBytes,
    };
    return new Promise((resolve, reject) => {
      const attempt = request(options);
      let isAnswered = false;
      const answer = (reply: Reply) => {
        isAnswered = true;
        resolve(reply);
      };
      attempt.on("response", (message) => {
        if (!proxy || message.statusCode !== 407) return answer({ message });
        message.resume();
        reject(proxyRefusal(407));
      });
      attempt.on("upgrade", (message, upgraded, head) => {
        upgraded.allowHalfOpen = true;
        upgraded.setTimeout(0).pause().unshift(head);
        answer({ message, upgraded });
      });
      attempt.on("error", (error) => {
        const mayRepeat = !isAnswered && attempt.reusedSocket && !body && (method === "GET" || method === "HEAD");
        if (mayRepeat && error.name !== "AbortError") resolve(send(outgoing, onStart));
        else reject(error);
      });
      onStart(attempt);
      if (!body || Buffer.isBuffer(body)) return void attempt.end(body);
      body.on("error", (error) => attempt.destroy(error)).pipe(attempt);
      // A server may answer before it has read the body. The rest is dropped, or the box would wait to send it.
      attempt.once("close", () => body.unpipe(attempt).resume());
    });
  };
}

export type Sender = ReturnType<typeof createSender>;
