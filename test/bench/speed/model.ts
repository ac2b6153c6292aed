/** A scripted model that speaks both APIs and checks nothing, so that it takes every host's requests in the same short time. */
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

function messageEvents(call) {
  const usage = { input_tokens: 10, output_tokens: 5 };
  const message = { id: `msg_${call?.id}`, type: "message", role: "assistant", model: "m", content: [], usage };
  const block = call ? { type: "tool_use", id: call.id, name: call.name, input: {} } : { type: "text", text: "" };
  const delta = call ? { type: "input_json_delta", partial_json: call.input } : { type: "text_delta", text: "Done." };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

function chatEvents(call) {
  const calls = call && [
    { index: 0, id: call.id, type: "function", function: { name: call.name, arguments: call.input } },
  ];
  const delta = { role: "assistant", ...(call ? { tool_calls: calls } : { content: "Done." }) };
  const chunk = { id: "c", choices: [{ index: 0, delta, finish_reason: call ? "tool_calls" : "stop" }] };
  return [`data: ${JSON.stringify(chunk)}\n\n`, "data: [DONE]\n\n"];
}

/**
 * Makes so many calls, one a turn. `last` resolves at the request after them, which is answered once `finish` is called.
 * It gives when the first request came, how many tools that had, and each wait from a reply to the request with its result.
 */
export async function startModel(calls) {
  const seen = { first: undefined, tools: 0, waits: [] };
  let [made, repliedAt] = [0, 0];
  let reachedLast;
  const last = new Promise((resolve) => (reachedLast = resolve));
  const server = createServer({ noDelay: true }, async (request, response) => {
    const body = await text(request);
    const now = performance.now();
    if (!/messages|completions/.test(request.url) || !body) return response.writeHead(404).end();
    const { tools = [], messages } = JSON.parse(body);
    const echoes = tools.map((tool) => (tool.function ?? tool).name).filter((name) => name.endsWith("echo"));
    if (seen.first === undefined) Object.assign(seen, { first: now, tools: echoes.length });
    if (JSON.stringify(messages.at(-1)).includes(`echoed call ${made}`)) seen.waits.push(now - repliedAt);
    const call =
      made < calls ? { id: `toolu_${++made}`, name: echoes[0], input: `{"text":"call ${made}"}` } : undefined;
    if (!call) await new Promise((finish) => reachedLast({ ...seen, finish }));
    const events = request.url.includes("messages") ? messageEvents(call) : chatEvents(call);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
    repliedAt = performance.now();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, last, close: () => server.close().closeAllConnections() };
}
