// A feature defines each of its methods once, beside its schemas. Callers and handlers take their types from that.
// The gate serves methods over HTTP (gate/rpc-server.ts), and the warden as lines of JSON (warden/rpc-server.ts).

type Schema<T> = { parse(value: unknown): T };

/** Several methods may share a name, if no request fits more than one of them. */
export type Method<Request, Result> = { name: string; request: Schema<Request>; result: Schema<Result> };

/** For a request or a result that carries nothing. */
export const NOTHING: Schema<void> = { parse() {} };

export function defineMethod<Request, Result>(name: string, request: Schema<Request>, result: Schema<Result>) {
  return { name, request, result };
}

/** `accept` gives the call to make, or undefined if the request does not fit the method's schema. */
export type Handler<Context = void> = {
  name: string;
  accept(request: unknown): ((context: Context) => unknown) | undefined;
};

export function implement<Request, Result, Context = void>(
  method: Method<Request, Result>,
  run: (request: Request, context: Context) => NoInfer<Result> | Promise<NoInfer<Result>>,
): Handler<Context> {
  return {
    name: method.name,
    accept(value) {
      try {
        const request = method.request.parse(value);
        return (context) => run(request, context);
      } catch {
        return undefined;
      }
    },
  };
}

export function findCall<Context>(handlers: Handler<Context>[], name: string, request: unknown) {
  return handlers.map((handler) => (handler.name === name ? handler.accept(request) : undefined)).find(Boolean);
}
