import { isIP } from "node:net";
import type { ServerConfig } from "../../../../../config/types.ts";
import { isListed, readPatterns } from "../../../../adapters/mcp/sandbox/network/allowed.ts";
import { fieldsOf } from "../../../../base/data.ts";
import { formatHost, parseHost } from "../../../../base/hosts.ts";

export const DOMAIN_LISTS = ["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"] as const;
type DomainList = (typeof DOMAIN_LISTS)[number];

const MAX_DOMAINS = 32;
const MAX_LENGTH = 120;
const ENTRY = /^(?:(https?|wss?):\/\/)?([^/]+)(\/[\w./@~%-]*)?$/i;
const LOCAL_NAME = /^(\*\.)?[^.]+$|\.(localhost|local|internal|lan|home\.arpa)$/;

interface Domain {
  /** As a content policy names it. It has no character that could end a source or a directive. */
  source: string;
  host: string;
  port: number;
}

/** Reads one origin, which may have a path. A keyword, a bare scheme or `*` is none. */
export function parseDomain(entry: unknown): Domain | undefined {
  if (typeof entry !== "string" || entry.length > MAX_LENGTH) return undefined;
  const [, written = "https", authority = "", path = ""] = ENTRY.exec(entry.trim()) ?? [];
  const parsed = parseHost(authority);
  if (!parsed || isIP(parsed.host) === 6) return undefined;
  const scheme = written.toLowerCase();
  const port = parsed.port ?? (["https", "wss"].includes(scheme) ? 443 : 80);
  return { source: `${scheme}://${formatHost(parsed)}${path === "/" ? "" : path}`, host: parsed.host, port };
}

/** Sorts the domains that an app declares into those that it gets, and those that it does not. */
export function grantDomains(
  declared: unknown,
  server: ServerConfig,
): { granted: [DomainList, string][]; refused: string[] } {
  const granted: [DomainList, string][] = [];
  const refused = new Set<string>();
  for (const list of DOMAIN_LISTS) {
    for (const entry of [fieldsOf(declared)[list] ?? []].flat()) {
      const domain = parseDomain(entry);
      if (domain && mayReach(server, domain) && granted.length < MAX_DOMAINS) granted.push([list, domain.source]);
      else if (refused.size < MAX_DOMAINS) refused.add(String(JSON.stringify(entry)).slice(0, MAX_LENGTH));
    }
  }
  return { granted, refused: [...refused] };
}

/** An app must not carry data out of its server's sandbox, nor lead a remote server into the user's own network. */
function mayReach({ sandbox, transport }: ServerConfig, domain: Domain): boolean {
  if (sandbox && sandbox.network !== true) return isListed(readPatterns(sandbox.network || []), domain);
  if (!isIP(domain.host) && !LOCAL_NAME.test(domain.host)) return true;
  if (domain.host.startsWith("*")) return false;
  return "url" in transport ? new URL(transport.url).hostname === domain.host : true;
}
