import { Transform, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isJSONRPCRequest, type McpServerFactory, type Transport } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { childController, unlessAborted } from "../../../base/abort.ts";
import { markText, unmarkText } from "../../../base/json.ts";
import { lineSplitter } from "../../../base/lines.ts";
import { MAX_MESSAGE_BYTES } from "../limits.ts";
import type { ServerSettings } from "./elicit.ts";
import { createRounds } from "./input-rounds.ts";
import { openListen } from "./listen.ts";
import { createServer, tellOfChanges } from "./server.ts";
import type { Service } from "./service.ts";

/** How long requests may still take once the input has ended, as it does at once when they are piped in. */
const LAST_ANSWERS_MS = 1500;

/** Serves both eras on stdin and stdout, until the client leaves or the signal aborts. It may wait for the service. */
export async function serveOnStdio(
  service: Service | Promise<Service>,
  { signal, ...settings }: ServerSettings & { signal: AbortSignal },
): Promise<void> {
  const factory: McpServerFactory = async ({ era }) =>
    tellOfChanges(createServer(await service, era === "modern" ? createRounds() : undefined, settings), await service);
  const input = process.stdin.pipe(markingInput(), { end: false });
  const transport = new StdioServerTransport(input, unmarkingOutput(process.stdout), {
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  const server = serveStdio(factory, { transport, onerror: (error) => settings.warn(error.message) });
  followListens(transport, service);
  const allAnswered = watchRequests(transport);
  const left = new Promise<void>((leave) => {
    const closeServer = transport.onclose;
    transport.onclose = () => {
      closeServer?.();
      leave();
    };
    const onEnd = async () => {
      await new Promise(setImmediate); // The last lines are read first.
      await Promise.race([allAnswered(), sleep(LAST_ANSWERS_MS, undefined, { ref: false })]);
      leave();
    };
    process.stdin.once("end", onEnd).once("error", onEnd);
  });
  await unlessAborted(left, signal);
  await server.close();
  process.stdin.destroy();
}

/** The SDK answers `subscriptions/listen` itself, so its resources are subscribed to on the way there. */
function followListens(transport: Transport, service: Service | Promise<Service>): void {
  const open = new Map<unknown, AbortController>();
  const receive = transport.onmessage;
  transport.onmessage = (message) => {
    if ("method" in message && message.method === "notifications/cancelled") {
      open.get(message.params?.requestId)?.abort();
      open.delete(message.params?.requestId);
    }
    if (!isJSONRPCRequest(message) || message.method !== "subscriptions/listen") return receive?.(message);
    const controller = childController();
    open.set(message.id, controller);
    Promise.resolve(service)
      .then((ready) => openListen(ready, message, controller.signal))
      .then(
        (honoured) => controller.signal.aborted || receive?.(honoured),
        () => receive?.(message),
      );
  };
}

/** Gives a function that waits until no request lacks its response. */
function watchRequests(transport: Transport): () => Promise<void> {
  const open = new Set<unknown>();
  const receive = transport.onmessage;
  const send = transport.send.bind(transport);
  let onIdle = () => {};
  transport.onmessage = (message) => {
    if (isJSONRPCRequest(message) && message.method !== "subscriptions/listen") open.add(message.id);
    if ("method" in message && message.method === "notifications/cancelled") open.delete(message.params?.requestId);
    receive?.(message);
  };
  transport.send = async (message) => {
    await send(message);
    if (!("method" in message) && open.delete(message.id) && open.size === 0) onIdle();
  };
  return async () => {
    if (open.size > 0) await new Promise<void>((resolve) => (onIdle = resolve));
  };
}

/** The SDK parses each line itself, so it is given marks in place of the numbers that it would round. */
function markingInput(): Transform {
  const split = lineSplitter(MAX_MESSAGE_BYTES);
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const lines = split(chunk);
      // The SDK refuses a line over the limit, and closes the connection.
      done(
        null,
        lines ? lines.map((line) => `${markText(String(line))}\n`).join("") : Buffer.alloc(MAX_MESSAGE_BYTES + 1, " "),
      );
    },
  });
}

function unmarkingOutput(target: Writable): Writable {
  return new Writable({
    decodeStrings: false,
    write: (line: string, _encoding, done) => void target.write(unmarkText(line), done),
  });
}
