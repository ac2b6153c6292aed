import { readdirSync, readFileSync } from "node:fs";
import { type AgentOptions, type RequestOptions, request } from "node:http";
import { Agent } from "node:https";
import { delimiter, join } from "node:path";
import type { Duplex } from "node:stream";
import { type ConnectionOptions, connect, createSecureContext, rootCertificates } from "node:tls";
import type { Env } from "../../../../config/types.ts";
import { attempt } from "../../../base/errors.ts";
import { formatHost } from "../../../base/hosts.ts";

/** An agent for https that also trusts the authorities named in `env`, and tunnels through `proxy` if there is one. */
export function secureAgent(env: Env, options: AgentOptions, proxy?: RequestOptions): Agent {
  const agent = new Agent({ ...options, secureContext: contextFor(env) });
  if (!proxy) return agent;
  return Object.assign(agent, {
    createConnection(target: ConnectionOptions, done: (error: unknown, socket?: Duplex) => void) {
      openTunnel(proxy, target).then((socket) => done(null, connect({ ...target, socket })), done);
    },
  });
}

/** A connection to a proxy that is itself reached by https. */
export function connectSecurely(env: Env, options: ConnectionOptions): Duplex {
  return connect({ ...options, secureContext: contextFor(env) });
}

function contextFor(env: Env): ConnectionOptions["secureContext"] {
  const extra = extraAuthorities(env);
  return extra.length > 0 ? createSecureContext({ ca: [...rootCertificates, ...extra] }) : undefined;
}

export function openTunnel(proxy: RequestOptions, { host = "", port }: ConnectionOptions): Promise<Duplex> {
  const target = formatHost({ host, port });
  const headers = { ...proxy.headers, host: target, connection: "keep-alive" };
  return new Promise((resolve, reject) => {
    request({ ...proxy, method: "CONNECT", path: target, headers })
      .on("connect", ({ statusCode, statusMessage }, socket, head) => {
        socket.unshift(head);
        if (statusCode === 200) return resolve(socket);
        socket.destroy();
        reject(new Error(`the proxy answered ${statusCode} ${statusMessage}`));
      })
      .on("error", reject)
      .end();
  });
}

/** As in OpenSSL, what cannot be read is passed over: these variables often outlive their files. */
function extraAuthorities(env: Env): string[] {
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const inFolders = folders.flatMap((folder) =>
    (attempt(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)),
  );
  const certificates = [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE, ...inFolders].flatMap((file) =>
    file
      ? (attempt(() => readFileSync(file, "utf8"))?.match(/-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+/g) ?? [])
      : [],
  );
  return [...new Set(certificates)];
}
