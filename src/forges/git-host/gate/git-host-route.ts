import type { HoldBody } from "../../../gate/held-body.ts";
import { answer } from "../../../gate/pass-reply.ts";
import type { Exchange, Route } from "../../../gate/route.ts";
import { explainError } from "../../../lib/failure.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import type { CredentialStore } from "../../../login/credential-store.ts";
import type { LoginStatus } from "../../../login/status.ts";
import type { Delivery, HostedRepository } from "../../../policy/repository.ts";
import { answerRefusal } from "../../gate/answer-refusal.ts";
import { deliveryLog } from "../../gate/delivery-log.ts";
import { holdJsonBody } from "../../gate/json-body.ts";
import { servePush } from "../../gate/push.ts";
import { type Upstream, upstreamTo } from "../../gate/upstream.ts";
import { gitAuthorization, withoutToken } from "../../git-authorization.ts";
import { malformed, type Refusal } from "../../refusal.ts";
import { lfsReplyForBox } from "../lfs-reply.ts";
import { judgeCommand, ownRequest, startsWithPath } from "../request-rules.ts";
import { findDefaultBranch } from "./default-branch.ts";

type Parts = {
  repository: HostedRepository;
  delivery: Delivery;
  store: CredentialStore;
  holdBody: HoldBody;
  logFolder: string;
};

/** The shared rules were released under GitHub's name, which would mislead in the log of another server. */
const renamed = (rule: string) => rule.replace(/^github-/, "git-");

function refuse(exchange: Exchange, { rule, reason }: Refusal): void {
  answerRefusal(exchange, { rule: renamed(rule), reason });
}

/** The route for a repository on GitLab, Gitea or any other server that speaks git over HTTPS. */
export function gitHostRoute({ repository, delivery, store, holdBody, logFolder }: Parts) {
  const { name, origin } = repository;
  const record = deliveryLog(logFolder, name);
  let rejectedToken: string | undefined;

  function upstreamWith(exchange: Exchange, token: string): Upstream {
    const reason = `${origin.host} rejected the stored token, which may have expired; the owner can run: walledbox login git`;
    return upstreamTo(exchange, {
      name: origin.host,
      origin,
      listed: true,
      authorization: gitAuthorization(token),
      onVerdictOnToken(isRejected) {
        rejectedToken = isRejected ? token : undefined;
      },
      refuseLogin: () => refuse(exchange, { rule: "github-login", reason }),
    });
  }

  async function serveLfsBatch(exchange: Exchange, upstream: Upstream, target: string, token: string): Promise<void> {
    const body = await holdJsonBody({ exchange, holdBody }, refuse);
    if (!body) return;
    const held = await upstream.submit(target, body, "application/vnd.git-lfs+json");
    if (!held) return;
    const reply = lfsReplyForBox(repository, tryParseJson(held.body.toString()));
    const reason = `${origin.host} did not answer as a Git LFS server does (status ${held.reply.statusCode})`;
    if (!reply) return refuse(exchange, { rule: "github-lookup", reason });
    upstream.handOn({ ...held, body: Buffer.from(withoutToken(JSON.stringify(reply), token)) });
  }

  async function serve(exchange: Exchange): Promise<void> {
    let token: string | undefined;
    try {
      token = store.git(name)?.token;
    } catch (error) {
      return refuse(exchange, { rule: "github-login", reason: explainError(error) });
    }
    const own = ownRequest(repository, exchange.request.method ?? "", exchange.target);
    if (token && !own && /\/info\/lfs\/locks/.test(exchange.target))
      return refuse(exchange, malformed("the gate does not carry Git LFS locks"));
    // The box goes there by itself, as to any other address, with whatever login it has of its own.
    if (!token || !own) return answer(exchange.response, 307, { location: `${origin.origin}${exchange.target}` }, "");

    const upstream = upstreamWith(exchange, token);
    if (own.kind === "relay") return upstream.relay(own.target);
    if (own.kind === "lfs-batch") return serveLfsBatch(exchange, upstream, own.target, token);
    const call = {
      exchange: { ...exchange, refused: (rule: string) => exchange.refused(renamed(rule)) },
      upstream,
      delivery,
      record,
      judgeCommand,
      refuse: (refusal: Refusal) => refuse(exchange, refusal),
      findDefaultBranch: () => findDefaultBranch(upstream, repository),
    };
    return servePush(call, own.target);
  }

  return {
    route: {
      // TLS that the gate has ended for a secret of this host is the secret's, and never gets the token.
      serves: (host, { target, isTls }) => !isTls && host === origin.hostname && startsWithPath(repository, target),
      serve,
    } satisfies Route,
    login(): LoginStatus["git"] {
      const stored = store.git(name);
      return { repository: name, delivery, token: stored ? { rejected: stored.token === rejectedToken } : null };
    },
  };
}
