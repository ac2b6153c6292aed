import { fieldsOf } from "../../../../../../base/data.ts";
import { type JsonObject, parseJson, stringifyJson } from "../../../../../../base/json.ts";

const TIME_LIMIT_MS = 30_000;

/** A request that failed. It has no status if the service did not answer. */
export class RequestError extends Error {
  readonly status: number | undefined;
  readonly code: unknown;

  constructor(message: string, status?: number, code?: unknown) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export type Client = ReturnType<typeof createClient>;

/** Paths are relative to the page, so that a proxy may serve it under any prefix. */
export function createClient(token: string, onRejected?: () => void) {
  async function request(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${token}`);
    const response = await fetch(path, { ...init, headers, cache: "no-store" });
    if (response.status === 401) onRejected?.();
    return response;
  }

  async function readText(path: string, init?: RequestInit): Promise<string> {
    try {
      const response = await request(path, { signal: AbortSignal.timeout(TIME_LIMIT_MS), ...init });
      if (!response.ok) throw await errorOf(response);
      return await response.text();
    } catch (error) {
      throw error instanceof RequestError ? error : new RequestError("The service cannot be reached.");
    }
  }

  async function readJson<Value>(path: string, init?: RequestInit): Promise<Value> {
    const value = parseJson(await readText(path, init));
    if (value === undefined) throw new RequestError("Something other than the service has answered.");
    return value as Value;
  }

  /** It returns once the service has taken the request, and does not wait for the run. */
  function post<Value>(path: string, body: JsonObject, more: Record<string, string> = {}): Promise<Value> {
    const headers = { "content-type": "application/json", prefer: "respond-async", ...more };
    return readJson(path, { method: "POST", headers, body: stringifyJson(body) });
  }

  return { request, readText, readJson, post };
}

export async function errorOf(response: Response): Promise<RequestError> {
  const { message, code } = fieldsOf(fieldsOf(parseJson(await response.text())).error);
  if (typeof message === "string") return new RequestError(message, response.status, code);
  return new RequestError(`The service cannot be reached (HTTP ${response.status}).`);
}

export function sessionPath(session: string): string {
  return `v1/sessions/${encodeURIComponent(session)}`;
}
