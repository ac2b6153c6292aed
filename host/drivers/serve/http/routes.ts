import { finished } from "node:stream";
import type { Context } from "hono";
import { UsageError } from "../../../base/errors.ts";
import type { RunResult } from "../../../core/events.ts";
import { resultOf } from "../../../core/to-events.ts";
import { statusesOf } from "../../../runtime/run-result.ts";
import { HttpError, sendJson, stopping } from "./errors.ts";
import { parseCursor } from "./events/cursor.ts";
import type { Feed } from "./events/feed.ts";
import { type Reader, readerAt, readMessages } from "./events/read-events.ts";
import { untilResult } from "./events/run-messages.ts";
import { sendEvents } from "./events/send-events.ts";
import { MAX_KEY } from "./limits.ts";
import { check, readBody } from "./read-body.ts";
import type { OnTaken } from "./runs/starter.ts";
import { sendSession } from "./send-session.ts";
import type { App, AppEnv, HttpService } from "./service.ts";
import { pendingIn } from "./summary.ts";
import { answerRequest, listQuery, runRequest } from "./wire.ts";

export function mountSessions(app: App, service: HttpService): void {
  const { host, runs, sessions, feeds, openStream } = service;

  const holdFor = (c: Context<AppEnv>, feed: Feed) => finished(c.env.outgoing, feeds.hold(feed.id).release);

  /** Hands a request to a session, and responds in the way that its headers ask for. With a `key`, it is safe to repeat. */
  async function respond(
    c: Context<AppEnv>,
    send: (onTaken: OnTaken) => Promise<void>,
    key?: string,
  ): Promise<Response> {
    const signal = /\brespond-async\b/i.test(c.req.header("Prefer") ?? "") ? undefined : openStream(c);
    const [feed, reader] = await new Promise<Parameters<OnTaken>>((resolve, reject) => {
      send((...taken) => {
        holdFor(c, taken[0]);
        resolve(taken);
      }).catch(reject);
    });
    c.header("Location", `/v1/sessions/${feed.id}`);
    if (!signal) {
      c.header("Preference-Applied", "respond-async");
      return sendJson(c, { session: feed.id }, 202);
    }
    if (/\btext\/event-stream\b/i.test(c.req.header("Accept") ?? ""))
      return sendEvents(c, untilResult(feed, reader, readMessages(feed, reader, { host, signal })), signal);
    const result = await awaitResult(feed, reader, signal);
    if (result) return sendJson(c, result);
    // Clients repeat a request that gets 503. That would start a second run, or answer the next question unseen.
    if (key === undefined) return sendJson(c, { session: feed.id }, 202);
    throw stopping();
  }

  /** There is none if the service stops first. */
  async function awaitResult(feed: Feed, reader: Reader, signal: AbortSignal): Promise<RunResult | undefined> {
    const messages = readMessages(feed, reader, { host, signal, isOver: () => feed.held !== undefined });
    for await (const { event } of untilResult(feed, reader, messages)) {
      if (event.type === "result") return event;
      if (event.type === "error") throw new HttpError(500, "run_failed", event.message);
    }
    if (!feed.held) return undefined;
    // The run is still under way, but to a caller it waits like any other.
    const { state } = feed;
    const stop = { type: "stop", reason: "waiting", seq: state.seq, at: feed.held.at } as const;
    const pending = pendingIn(feed);
    return { ...resultOf({ ...state, run: { ...state.run, stop } }, statusesOf(host.servers)), pending };
  }

  app.post("/v1/runs", async (c) => {
    const key = c.req.header("Idempotency-Key");
    if (key === "" || (key?.length ?? 0) > MAX_KEY)
      throw new UsageError(`Give an Idempotency-Key of 1 to ${MAX_KEY} characters.`);
    const request = await readBody(c, runRequest);
    return respond(c, (onTaken) => runs.prompt(c.var.user, request, key, onTaken), key);
  });
  app.post("/v1/sessions/:id/answer", async (c) => {
    const request = await readBody(c, answerRequest);
    return respond(c, (onTaken) => runs.answer(c.var.user, c.req.param("id"), request, onTaken));
  });
  app.post("/v1/sessions/:id/cancel", async (c) => {
    await runs.cancel(c.var.user, c.req.param("id"));
    return sendJson(c, await sessions.use(c.req.param("id"), sessions.describe));
  });
  app.get("/v1/sessions", async (c) => sendJson(c, await sessions.list(check(listQuery, c.req.query()))));
  app.get("/v1/sessions/:id", (c) =>
    sessions.use(c.req.param("id"), (feed) => {
      holdFor(c, feed);
      return sendSession(c, feed, service);
    }),
  );
  app.get("/v1/sessions/:id/events", (c) => {
    const signal = openStream(c);
    return sessions.use(c.req.param("id"), (feed) => {
      const reader = readerAt(feed, parseCursor(c.req.header("Last-Event-ID") || "0", feed.state.seq));
      holdFor(c, feed);
      return sendEvents(c, readMessages(feed, reader, { host, signal }), signal);
    });
  });
}
