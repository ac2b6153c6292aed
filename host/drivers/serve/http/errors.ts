import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { stringifyJson } from "../../../base/json.ts";
import { DamagedLogError, SessionError } from "../../../core/log.ts";
import type { Host } from "../../../runtime/api.ts";

/** Throw it from a route, and the caller gets `{ error: { code, message } }`. */
export class HttpError extends Error {
  readonly status: ContentfulStatusCode;
  readonly code: string;

  constructor(status: ContentfulStatusCode, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const STATUS_OF: Record<SessionError["code"], ContentfulStatusCode> = {
  no_session: 404,
  in_use: 409,
  no_task: 409,
  not_waiting: 409,
  no_call: 409,
  no_form: 400,
  bad_form: 400,
  closed: 503,
};

const RETRY_AFTER_SECONDS = "5";

export function stopping(): HttpError {
  return new HttpError(503, "closed", "The service is stopping. Its runs go on once it is back, so try again then.");
}

/** Long numbers keep their digits, which `c.json` would put in quotes. */
export function sendJson(c: Context, value: unknown, status: ContentfulStatusCode = 200): Response {
  return c.body(stringifyJson(value), status, { "Content-Type": "application/json", "Cache-Control": "no-store" });
}

export function sendError(
  c: Context,
  thrown: unknown,
  { host, warn }: { host: Host; warn(message: string): void },
): Response {
  const { status, code, message } = toHttpError(thrown);
  if (status === 500) warn(host.mask(`${c.req.method} ${c.req.path} failed: ${message}`));
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  if (status === 429 || status === 503) c.header("Retry-After", RETRY_AFTER_SECONDS);
  return sendJson(c, { error: { code, message: host.mask(message) } }, status);
}

function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof SessionError) {
    return error.code === "closed" ? stopping() : new HttpError(STATUS_OF[error.code], error.code, error.message);
  }
  if (error instanceof DamagedLogError) return new HttpError(500, "damaged", error.message);
  if (error instanceof UsageError) return new HttpError(400, "bad_request", error.message);
  return new HttpError(500, "internal", messageOf(error));
}
