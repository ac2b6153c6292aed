import { onTestFinished } from "vitest";
import { openModel } from "../../../host/adapters/models/index.ts";
import { createSystem } from "../../../host/adapters/system/index.ts";
import { fakeAnthropic } from "../../support/fake-anthropic.ts";
import { fakeOpenAI } from "../../support/fake-openai.ts";
import { fakeResponses } from "../../support/fake-responses.ts";
import { drawPng, imagePart } from "../../support/images.ts";

export const LS = {
  name: "ls",
  description: "Lists a folder.",
  inputSchema: { type: "object", properties: { path: { type: "string" } } },
};
export const PDF = { type: "document", mediaType: "application/pdf", name: "a.pdf", data: btoa("%PDF-1.4\n%%EOF\n") };

export const text = (text) => ({ type: "text", text });
export const user = (...parts) => ({ role: "user", results: [], parts: parts.map((p) => (p.type ? p : text(p))) });
export const call = (id, input = "{}", name = "ls") => ({ type: "call", id, name, input });
export const assistant = (blocks, model = "other/model") => ({ role: "assistant", blocks, model });
export const results = (...list) => ({ role: "user", results: list, parts: [] });
export const result = (id, content = [text("ok")], isError = false) => ({ id, content, isError });

/** A black PNG. */
export function png(width = 1, height = 1) {
  return imagePart(drawPng(width, height, () => 0));
}

/** A model, with `ask` for one request and `answer` for the history that follows a reply. */
export async function driven(config, env = {}, wrap = (fetch) => fetch) {
  const system = createSystem({});
  onTestFinished(system.close);
  const model = await openModel(config, { env, fetch: wrap(system.fetch), spawn: system.spawn });
  const deltas = [];
  function ask(messages = [user("Hi")], { signal = new AbortController().signal, onDelta, ...fields } = {}) {
    const request = { purpose: "turn", turn: 0, system: "Be brief.", tools: [LS], messages, ...fields };
    const listen = (delta) => {
      deltas.push(structuredClone(delta));
      onDelta?.(delta);
    };
    return model.reply(request, listen, signal);
  }
  function answer(history, reply) {
    const calls = reply.blocks.filter((block) => block.type === "call");
    const next = calls.length > 0 ? results(...calls.map(({ id }) => result(id))) : user("Go on.");
    // As the log stores it.
    return JSON.parse(JSON.stringify([...history, assistant(reply.blocks, model.id), next]));
  }
  return { model, deltas, ask, answer };
}

export async function claude(replies, config = {}, options = {}) {
  const api = await fakeAnthropic(replies, options);
  onTestFinished(api.close);
  return { api, ...(await driven({ provider: "anthropic", name: "claude-sonnet-5-6", ...config }, api.env)) };
}

export async function chat(provider, replies, config = {}, options = {}) {
  const api = await fakeOpenAI(replies, { provider, ...options });
  onTestFinished(api.close);
  return { api, ...(await driven({ provider, name: "m1", baseUrl: api.baseUrl, ...config }, api.env)) };
}

export async function responses(replies, config = {}, options = {}) {
  const api = await fakeResponses(replies, options);
  onTestFinished(api.close);
  return { api, ...(await driven({ provider: "openai", name: "gpt-6.1-sol", ...config }, api.env)) };
}
