import type { JSONRPCRequest } from "@modelcontextprotocol/server";
import { fieldsOf } from "../../../base/data.ts";
import type { Service } from "./service.ts";

/**
 * Subscribes to the resources of a modern `subscriptions/listen`, until the signal aborts. It gives the request with
 * only those that hold, so that the acknowledgement promises no other.
 */
export async function openListen(
  service: Service,
  request: JSONRPCRequest,
  signal: AbortSignal,
): Promise<JSONRPCRequest> {
  const filter = fieldsOf(request.params?.notifications);
  const { resourceSubscriptions: wanted } = filter;
  if (!Array.isArray(wanted) || !wanted.every((uri) => typeof uri === "string")) return request;
  const uris = [...new Set(wanted)];
  const outcomes = await Promise.allSettled(uris.map((uri) => service.resources?.subscribe(uri, signal)));
  const resourceSubscriptions = uris.filter((_, index) => outcomes[index]?.status === "fulfilled");
  return { ...request, params: { ...request.params, notifications: { ...filter, resourceSubscriptions } } };
}
