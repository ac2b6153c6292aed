/** OpenAI's embeddings API on loopback. A text's vector says which of some subjects it names. */
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { DUMMY_KEY, tokensOf } from "./fake-api.ts";
import { serve } from "./fake-hub.ts";

const SUBJECTS = [/weather|天气/i, /mail|letter|邮件/i, /invoice|bill/i];
const FIELDS = ["model", "input", "encoding_format", "dimensions", "user"];

export const vectorOf = (text) => [...SUBJECTS.map((subject) => Number(subject.test(text))), 0.1];

function faultIn({ method, url, headers }, body) {
  const inputs = [body.input].flat();
  if (method !== "POST" || url !== "/v1/embeddings") return `Invalid URL (${method} ${url})`;
  if (headers["content-type"] !== "application/json") return "The body is not JSON.";
  if (Object.keys(body).some((field) => !FIELDS.includes(field))) return "Unrecognized request argument.";
  if (typeof body.model !== "string") return "you must provide a model parameter";
  if (body.encoding_format !== undefined && body.encoding_format !== "float") return "The fake writes only floats.";
  const isText = (text) => typeof text === "string" && text !== "" && text.isWellFormed() && tokensOf(text) <= 8192;
  return inputs.length > 0 && inputs.length <= 2048 && inputs.every(isText) ? undefined : "'$.input' is invalid.";
}

/** `api.key` and `api.answer`, which takes the place of a good answer, may be changed. A refusal fails the test. */
export async function fakeEmbeddings() {
  const refused = [];
  const api = { key: DUMMY_KEY, inputs: [], tokens: 0, answer: undefined, url: "" };
  const { url, close } = await serve(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const body = await json(request);
    if (request.headers.authorization !== `Bearer ${api.key}`) {
      return send(401, { error: { message: "Incorrect API key provided.", code: "invalid_api_key" } });
    }
    const message = faultIn(request, body);
    if (message) return refused.push(message) && send(400, { error: { message, type: "invalid_request_error" } });
    if (api.answer) return send(...api.answer);
    const inputs = [body.input].flat();
    const tokens = inputs.reduce((sum, text) => sum + tokensOf(text), 0);
    api.inputs.push(...inputs);
    api.tokens += tokens;
    // The API promises an index, and no order.
    const data = inputs.map((text, index) => ({ object: "embedding", index, embedding: vectorOf(text) })).reverse();
    send(200, { object: "list", data, model: body.model, usage: { prompt_tokens: tokens, total_tokens: tokens } });
  });
  onTestFinished(() => {
    close();
    expect(refused).toEqual([]);
  });
  return Object.assign(api, { url: `${url}/v1` });
}
