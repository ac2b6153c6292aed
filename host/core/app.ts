import { createHash } from "node:crypto";
import { type JsonObject, stringifyJson } from "../base/json.ts";
import { textOf } from "./content.ts";
import type { FinishedEntry } from "./entries.ts";
import type { Log } from "./log.ts";
import type { ToolResult } from "./tool.ts";

/** What an app is given of a result. After a refusal or a hook's rewrite, there is only the text. */
export function resultForApp({ raw, content, isError }: ToolResult): JsonObject {
  return raw ?? { content: [{ type: "text", text: textOf(content) }], isError };
}

/** Each is stored under its digest, so a session has one copy of an app however often its tool is called. */
export async function storeApp(log: Log, result: ToolResult): Promise<FinishedEntry["app"]> {
  if (!result.app) return undefined;
  async function store(value: unknown): Promise<string> {
    const text = stringifyJson(value);
    const key = `app ${createHash("sha256").update(text).digest("base64url")}`;
    if ((await log.getResult(key)) !== text) await log.putResult(key, text);
    return key;
  }
  return { server: result.app.server, resource: await store(result.app), result: await store(resultForApp(result)) };
}
