import { SdkHttpError, SseError } from "@modelcontextprotocol/client";
import { codeOf, messageOf } from "../../../config/errors.ts";
import type { Site } from "../site.ts";
import { StartError } from "./connection.ts";

const QUOTED_CHARACTERS = 300;

export function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  return error instanceof SseError ? error.code : undefined;
}

/** A clause that gives the status and the start of the body, or the deepest cause of a network error. */
export function describeHttpError(error: unknown): string {
  const status = statusOf(error);
  if (status === undefined || status < 300) {
    if (error instanceof Error && error.cause instanceof Error) return describeHttpError(error.cause);
    return brief(messageOf(error) || String(codeOf(error)));
  }
  const body = error instanceof SdkHttpError ? (status < 400 ? error.message : error.data.text) : undefined;
  return `it answered HTTP ${status}${typeof body === "string" && body.trim() ? ` (${brief(body)})` : ""}`;
}

export function httpStartError(error: unknown, { url }: { url: string }, { server }: Site): StartError {
  if (error instanceof StartError) return error;
  const cause = describeHttpError(error);
  const status = statusOf(error);
  if (status === 401 || status === 403) return new StartError(cause, "Check the credentials in its `headers`.");
  if (/certificate/i.test(cause))
    return new StartError(cause, "Name its certificate authority in NODE_EXTRA_CA_CERTS.");
  const forced = server.protocol === "auto" ? "" : `, and that it speaks \`protocol: ${server.protocol}\``;
  const { origin, pathname } = new URL(url);
  return new StartError(cause, `Check that an MCP server is running at ${origin}${pathname}${forced}.`);
}

function brief(text: string): string {
  return text.slice(0, 4000).replace(/\s+/g, " ").trim().slice(0, QUOTED_CHARACTERS).toWellFormed();
}
