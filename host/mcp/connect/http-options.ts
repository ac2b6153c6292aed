import type { Fetch } from "../../core/system.ts";
import type { Site } from "../site.ts";

/** What both HTTP transports of the SDK take. */
export interface HttpOptions {
  fetch: Fetch;
  requestInit: { headers: Record<string, string> };
}

export async function httpOptions(
  { headers }: { headers: Record<string, string> },
  { deps }: Site,
): Promise<HttpOptions> {
  // Two spellings of one name would be sent as one header with both values.
  const merged = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  return { fetch: deps.system.fetch, requestInit: { headers: merged } };
}
