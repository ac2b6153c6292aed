import { fieldsOf } from "../../base/data.ts";
import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { maskValue } from "../../base/secrets.ts";
import type { AppResource, CallContext } from "../../core/tool.ts";
import type { RequestSender } from "./call/sender.ts";
import { type ServerContext, warn } from "./server-context.ts";

const MAX_MEGABYTES = 16;

/** Reads a tool's app. The call has its result by then, so a failure costs only a warning. */
export async function readAppResource(
  uri: string,
  serverContext: ServerContext,
  sender: RequestSender,
  context: CallContext,
): Promise<AppResource | undefined> {
  try {
    const read = await sender.declining({ ...context, resumed: undefined })("resources/read", { uri });
    return { server: serverContext.server.name, ...maskValue(toAppResource(read), serverContext.deps.mask) };
  } catch (error) {
    if (!context.signal.aborted) {
      warn(serverContext, `has an app at ${uri} that cannot be shown: ${messageOf(error)}`, [context.session]);
    }
    return undefined;
  }
}

function toAppResource({ contents }: JsonObject): Omit<AppResource, "server"> {
  const isHtml = ({ mimeType }: JsonObject) => /^text\/html\s*(;|$)/i.test(String(mimeType));
  const { text, blob, _meta } = [contents].flat().filter(isObject).find(isHtml) ?? {};
  const html = typeof blob === "string" ? Buffer.from(blob, "base64").toString() : text;
  if (typeof html !== "string") throw new Error("it is not of the type text/html;profile=mcp-app.");
  if (Buffer.byteLength(html) > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MAX_MEGABYTES} MB.`);
  return { html, csp: fieldsOf(fieldsOf(_meta).ui).csp };
}
