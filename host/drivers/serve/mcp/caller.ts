import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  isSpecType,
  LOG_LEVEL_META_KEY,
  type Server,
} from "@modelcontextprotocol/server";
import { messageOf } from "../../../base/errors.ts";
import { markNumbers } from "../../../base/json.ts";
import type { Progress } from "../../../core/tool.ts";
import { askerFor, type ServerSettings } from "./elicit.ts";
import { ANSWER_TIMEOUT_MS, type ClientChannel, type ClientRequest } from "./input-rounds.ts";
import type { Caller } from "./service.ts";

/** What a modern request says of its client. A legacy client has said it once, to the server. */
interface Envelope {
  [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities;
  [CLIENT_INFO_META_KEY]?: Implementation;
  [LOG_LEVEL_META_KEY]?: string;
}

export function callerOf(
  server: Server,
  request: ClientRequest,
  channel: ClientChannel,
  settings: ServerSettings,
): Caller {
  const envelope = request.envelope as Envelope | undefined;
  const capabilities = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
  const wantsLogs = !envelope?.[CLIENT_CAPABILITIES_META_KEY] || envelope[LOG_LEVEL_META_KEY] !== undefined;
  const log: Caller["log"] = ({ level, data = "", logger }) => {
    const source = typeof logger === "string" ? logger : undefined;
    channel
      .request()
      ?.log(isSpecType.LoggingLevel(level) ? level : "info", markNumbers(data), source)
      .catch(() => {});
  };
  return {
    name: (envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion())?.name,
    signal: channel.signal,
    ask: askerFor(capabilities, channel.elicit, settings),
    progress: progressOn(channel),
    log: wantsLogs ? log : undefined,
  };
}

export function legacyChannel(request: ClientRequest, warn: (text: string) => void): ClientChannel {
  return {
    signal: request.signal,
    request: () => request,
    elicit: (elicitation, signal) =>
      request.send(elicitation, { signal, timeout: ANSWER_TIMEOUT_MS }).catch((error: unknown) => {
        if (!signal.aborted) warn(`The client did not answer a question, which counts as a no: ${messageOf(error)}`);
      }),
  };
}

/** The protocol wants a number that grows. An update that brings none is counted. */
function progressOn(channel: ClientChannel): (update: Progress) => void {
  let last: number | undefined;
  return ({ progress, total, message }) => {
    const request = channel.request();
    const progressToken = request?._meta?.progressToken;
    if (progressToken === undefined) return;
    const grows = progress !== undefined && progress > (last ?? -Infinity);
    last = grows ? progress : (last ?? 0) + 1;
    const params = { progressToken, progress: last, total: grows ? total : undefined, message };
    request?.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}
