import { finished } from "node:stream";
import type { Context } from "hono";
import { stream } from "hono/streaming";
import { stringifyJson } from "../../../base/json.ts";
import type { RunResult } from "../../../core/events.ts";
import { cursorAt, formatCursor } from "./events/cursor.ts";
import type { Feed } from "./events/feed.ts";
import { readerAt, readMessages } from "./events/read-events.ts";
import { isUnfinished } from "./events/transcript.ts";
import type { AppEnv, HttpService } from "./service.ts";
import type { SessionDetail } from "./wire.ts";

const PIECE_CHARS = 64 * 1024;

/** Sends a `SessionDetail` as it is read, since its events can be far larger than memory. */
export function sendSession(c: Context<AppEnv>, feed: Feed, { host, sessions, closing, warn }: HttpService): Response {
  c.header("Content-Type", "application/json");
  c.header("Cache-Control", "no-store");
  return stream(
    c,
    async (body) => {
      finished(c.env.outgoing, () => body.abort());
      const reader = readerAt(feed, cursorAt(0));
      let [piece, comma] = ['{"events":[', ""];
      let last: RunResult | undefined;
      for await (const { event } of readMessages(feed, reader, { host, signal: closing, isOver: () => true })) {
        if (body.aborted) return;
        if (event.type === "result") last = event;
        [piece, comma] = [piece + comma + stringifyJson(event), ","];
        if (piece.length < PIECE_CHARS) continue;
        await body.write(piece);
        piece = "";
      }
      if (closing.aborted) return void c.env.outgoing.destroy();
      const { flags, stop } = feed.state.run;
      const result = stop && !stop.handedOver && !isUnfinished(feed) ? last : undefined;
      const rest: Omit<SessionDetail, "events"> = {
        ...(await sessions.describe(feed)),
        metadata: flags.metadata,
        lastEventId: formatCursor(reader.cursor),
        result,
      };
      await body.write(`${piece}],${stringifyJson(rest).slice(1)}`);
    },
    // The status has been sent, so only a broken connection can say that the rest is missing.
    async (error) => {
      warn(host.mask(`Session ${feed.id} could not be read to its end. ${error.message}`));
      c.env.outgoing.destroy();
    },
  );
}
