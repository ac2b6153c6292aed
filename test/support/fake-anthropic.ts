/**
 * The Messages API on loopback: the test suite's model. It refuses what the real one refuses.
 *
 *     const api = await fakeAnthropic([
 *       { text: "Let me look.", calls: [{ name: "files__read_file", input: { path: "a.txt" } }] },
 *       "Done.",
 *     ]);
 *     onTestFinished(api.close);
 *     await project(files, api.env).run(["run", "Read a.txt"]);
 *     expect(api.refused).toEqual([]);
 *
 * `replies` is a list, or a function `(request, index) => reply`, which may be async. A refused request takes no
 * reply. A reply is a text, or has any of:
 *
 *     thinking, text   a string, or the list of pieces to stream it in
 *     calls            [{ name, input | rawInput, id? }]
 *     blocks           for another order: [{ thinking } | { redacted: true } | { text } | { name, input }]
 *     stop, details    the stop reason (by default `tool_use` or `end_turn`), and `stop_details`
 *     usage            fields to report in place of the measured ones, such as { input_tokens: 90_000 }
 *     error            { status, type?, message?, details?, headers? }, in place of a stream
 *     break            "reset" (the connection drops), "end" (the body ends early), "error" (an overloaded event)
 *                      or "stall"; or { how, at }
 *     hold, holdAt     a promise, or a function that is called there and may return one: the stream waits for it
 *     raw              the exact text of the stream
 *
 * The places for `at` and `holdAt`, of which the first to occur counts: "headers" (before anything is sent), "start",
 * "thinking" (before its signature), "text" and "input" (after the first piece), "call" (after a whole call), and
 * the default "end" (after the last block, before the stop reason). "over" is after the last event.
 *
 * Options: `window` in tokens, and `retain: false` to keep no requests. A token is 3 bytes, and an image 1,600 tokens.
 *
 *     api.env        ANTHROPIC_BASE_URL and a dummy key          api.url, api.close()
 *     api.requests   the body of each valid request              api.headers, api.count
 *     api.refused    the message for each invalid one, and for one that found no reply
 *     api.usage      the total billed, { input, output, cacheRead, cacheWrite }, by a model of the prompt cache
 */
import { promptCache, readPrompt } from "./fake-anthropic-prompt.ts";
import { checkRequest } from "./fake-anthropic-rules.ts";
import { DUMMY_KEY, inputText, newId, pieces, refuseIf, serveFake, tokensOf } from "./fake-api.ts";

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export async function fakeAnthropic(replies, options = {}) {
  const bill = promptCache();
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  let paused = false;

  function accept(body, headers) {
    refuseIf(!headers.authorization && !headers["x-api-key"], "Authentication is required", 401);
    refuseIf(!headers["anthropic-version"], "anthropic-version: header is required");
    const window = options.window ?? (/-4-5/.test(body.model) ? 200_000 : 1_000_000);
    checkRequest(body, { paused, window, betas: headers["anthropic-beta"] ?? "" });
    const prompt = readPrompt(body);
    refuseIf(prompt.tokens > window, `prompt is too long: ${prompt.tokens} tokens > ${window} maximum`);
    return { body, prompt };
  }

  function frames(reply, { body, prompt }) {
    const blocks = blocksOf(reply);
    const stop = reply.stop ?? (blocks.some((block) => "name" in block) ? "tool_use" : "end_turn");
    if (!reply.break) paused = stop === "pause_turn";
    const billed = { ...bill(body, prompt), output_tokens: tokensOf(JSON.stringify(blocks)), ...reply.usage };
    usage.input += billed.input_tokens;
    usage.output += billed.output_tokens;
    usage.cacheRead += billed.cache_read_input_tokens;
    usage.cacheWrite += billed.cache_creation_input_tokens;
    const message = { id: newId("msg_"), type: "message", role: "assistant", model: body.model, content: [] };
    const start = { ...message, stop_reason: null, stop_sequence: null, usage: { ...billed, output_tokens: 1 } };
    const delta = { stop_reason: stop, stop_sequence: null, stop_details: reply.details ?? null };
    return [
      frame("message_start", { message: start }, "start"),
      ...blocks.flatMap((block, index) => blockFrames(block, index, prompt.sign)),
      frame("ping", {}, "end"),
      frame("message_delta", { delta, usage: { output_tokens: billed.output_tokens } }),
      frame("message_stop", {}, "over"),
    ];
  }

  const errorFrame = (error) => frame("error", errorBody(error)).text;
  const api = await serveFake({ path: "/v1/messages", accept, frames, errorBody, errorFrame }, replies, options);
  return Object.assign(api, { usage, env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: DUMMY_KEY } });
}

function blocksOf({ blocks, thinking, text, calls = [] }) {
  return blocks ?? [...(thinking === undefined ? [] : [{ thinking }]), ...(text ? [{ text }] : []), ...calls];
}

function blockFrames(block, index, sign) {
  const start = (content_block) => frame("content_block_start", { index, content_block });
  const delta = (fields, point?) => frame("content_block_delta", { index, delta: fields }, point);
  const stop = (point?) => frame("content_block_stop", { index }, point);
  if (block.redacted) return [start({ type: "redacted_thinking", data: sign("") }), stop()];
  if ("thinking" in block) {
    const parts = pieces(block.thinking);
    return [
      start({ type: "thinking", thinking: "", signature: "" }),
      ...parts.map((thinking) => delta({ type: "thinking_delta", thinking }, "thinking")),
      delta({ type: "signature_delta", signature: sign(parts.join("")) }),
      stop(),
    ];
  }
  if ("text" in block) {
    const deltas = pieces(block.text).map((text) => delta({ type: "text_delta", text }, "text"));
    return [start({ type: "text", text: "" }), ...deltas, stop()];
  }
  const input = block.rawInput === undefined && inputText(block) === "{}" ? [""] : pieces(inputText(block));
  return [
    start({
      type: "tool_use",
      id: block.id ?? newId("toolu_"),
      name: block.name,
      input: {},
      caller: { type: "direct" },
    }),
    ...input.map((partial_json) => delta({ type: "input_json_delta", partial_json }, "input")),
    stop("call"),
  ];
}

function frame(type, fields, point?) {
  return { text: `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`, point };
}

function errorBody({ status, type = ERROR_TYPES[status] ?? "api_error", message, details }) {
  return { type: "error", error: { type, message, details }, request_id: newId("req_") };
}
