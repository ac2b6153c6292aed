import { isSpecType, type JSONRPCMessage, type RequestId, type Transport } from "@modelcontextprotocol/client";
import {
  ExactNumber,
  isObject,
  type JsonObject,
  mapExactNumbers,
  markNumbers,
  restoreNumbers,
  roundNumbers,
} from "../../../../base/json.ts";
import { knownExtensions } from "../extensions.ts";
import { closeSpentStreams } from "../spent-streams.ts";

/** The error code that stands for an HTTP response which ended without its reply. It never goes on the wire. */
export const STREAM_BROKE = -31_999;

/** An empty result that the SDK accepts for every method that maitre uses. */
const BLANK = {
  resultType: "complete",
  ttlMs: 0,
  cacheScope: "private",
  completion: { values: [] },
  content: [],
  contents: [],
  messages: [],
  prompts: [],
  resources: [],
  resourceTemplates: [],
};

/**
 * The SDK refuses a whole result for one odd tool or content block. So it is shown a blank result, with the
 * real one under `raw`, which maitre reads item by item. Call this before the transport is connected.
 */
export function lenientTransport(inner: Transport): Transport {
  const pending = new Map<RequestId, string>();
  const streams = inner.hasPerRequestStream ? closeSpentStreams() : undefined;
  const outer: Transport = {
    hasPerRequestStream: inner.hasPerRequestStream,
    start: () => inner.start(),
    close: () => inner.close(),
    setProtocolVersion: (version) => inner.setProtocolVersion?.(version),
    send(given, options) {
      const message = markNumbers(given);
      if ("method" in message && message.method === "notifications/cancelled") streams?.end(message.params?.requestId);
      // Some servers refuse what needs no answer. If more than that is wrong, the next request shows it.
      if (!("id" in message)) return inner.send(message, options).catch(() => {});
      if (!("method" in message) || message.method === "subscriptions/listen") {
        return inner.send(message, options);
      }
      const { id, method } = message;
      pending.set(String(id), method);
      const onRequestStreamEnd = () => {
        streams?.end(id);
        const error = { code: STREAM_BROKE, message: "the connection ended before its reply came" };
        if (pending.delete(String(id))) outer.onmessage?.({ jsonrpc: "2.0", id, error });
      };
      const requestSignal = streams?.begin(id, options?.requestSignal);
      return inner.send(message, { ...options, requestSignal, onRequestStreamEnd }).catch((error: unknown) => {
        streams?.end(id);
        throw error;
      });
    },
  };
  inner.onclose = () => outer.onclose?.();
  inner.onmessage = (message: JSONRPCMessage) => {
    if ("method" in message) return outer.onmessage?.(message);
    streams?.end(message.id);
    const method = pending.get(String(message.id));
    pending.delete(String(message.id));
    if (!("result" in message)) return outer.onmessage?.(restoreNumbers(message));
    outer.onmessage?.({ ...message, result: resultForSdk(method, message.result) });
  };
  return outer;
}

function resultForSdk(method: string | undefined, marked: JsonObject): JsonObject {
  if (method === undefined || method === "server/discover") return roundNumbers(marked);
  const raw = method === "tools/list" ? mapExactNumbers(marked, roundOnlyBounds) : restoreNumbers(marked);
  if (method === "initialize") return normalizeInitializeResult(raw);
  if (method !== "tools/list") return { ...BLANK, raw };
  // The SDK judges these declarations, and drops a tool whose declaration is invalid.
  const tools = (Array.isArray(raw.tools) ? raw.tools : []).filter(mirrorsHeaders);
  const plain = tools.map(({ name, inputSchema }) => ({ name, inputSchema: { ...inputSchema, type: "object" } }));
  return { ...BLANK, tools: plain.filter(isSpecType.Tool), raw };
}

/** A schema's bound, such as the largest 64-bit integer, is only compared with. A listed value is copied into calls. */
function roundOnlyBounds(text: string, key: string): unknown {
  return /^(min|max|exclusive|multipleOf)/.test(key) ? Number(text) : new ExactNumber(text);
}

/** Whether a tool asks for arguments to be mirrored in HTTP headers. */
export function mirrorsHeaders(tool: unknown): tool is { name: unknown; inputSchema: JsonObject } {
  return isObject(tool) && isObject(tool.inputSchema) && JSON.stringify(tool.inputSchema).includes('"x-mcp-header"');
}

function normalizeInitializeResult({ protocolVersion, capabilities, instructions }: JsonObject): JsonObject {
  const declared = ["tools", "resources", "prompts"].filter((name) => isObject(capabilities) && capabilities[name]);
  // A server that declares nothing has most likely forgotten to.
  const offered = declared.length > 0 ? declared : ["tools"];
  const others = ["logging", "completions"].filter((name) => isObject(capabilities) && capabilities[name]);
  return {
    protocolVersion: protocolVersion ?? "2024-11-05",
    capabilities: {
      ...Object.fromEntries([...offered, ...others].map((name) => [name, {}])),
      extensions: knownExtensions(capabilities),
    },
    serverInfo: { name: "server", version: "0" },
    ...(typeof instructions === "string" && { instructions }),
  };
}
