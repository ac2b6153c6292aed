import type { JsonObject } from "../../../base/json.ts";
import type { CallContext } from "../../../core/tool.ts";

type Listener = Pick<CallContext, "session" | "log">;

/**
 * A log message does not say which call it is about. It goes to the newest call under way, and only while one session
 * alone has used the server: after that it could tell of another's work.
 */
export interface LogRouter {
  /** Gives the function to call when the request has ended. */
  follow(listener: Listener): () => void;
  route(params: JsonObject): void;
}

export function createLogRouter(): LogRouter {
  const underWay = new Set<Listener>();
  let only: string | undefined;
  let isShared = false;
  return {
    follow({ session, log }) {
      // Lists are read outside any session.
      if (session !== "") only ??= session;
      isShared ||= session !== "" && session !== only;
      const listener = { session, log };
      if (log) underWay.add(listener);
      return () => underWay.delete(listener);
    },
    route(params) {
      if (!isShared) [...underWay].at(-1)?.log?.(params);
    },
  };
}
