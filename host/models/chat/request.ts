import { isObject, type JsonObject } from "../../core/content.ts";
import type { Request } from "../../core/model.ts";
import { withValidCalls } from "../calls.ts";
import { type FileKind, wireMessages } from "./messages.ts";
import { type ChatConfig, PRESETS } from "./presets.ts";

/** Bounds the growth of a schema whose definitions refer to each other. */
const MAX_INLINED = 100;

export function requestBody(request: Request, model: ChatConfig, unreadable: Set<FileKind>): JsonObject {
  const { provider, name, maxOutputTokens } = model;
  const system = /\S/.test(request.system) ? [{ role: "system", content: request.system }] : [];
  const tools = request.tools.map(({ name, description, inputSchema }) => {
    const schema = provider === "ollama" ? forOllama(inputSchema) : inputSchema;
    return {
      type: "function",
      function: { name, description, parameters: { properties: {}, ...schema, type: "object" } },
    };
  });
  const effort = model.effort && (PRESETS[provider].efforts?.[model.effort] ?? model.effort);
  // Claude caches only when asked, through OpenRouter as well.
  const cached = provider === "openrouter" && name.startsWith("anthropic/") && request.purpose === "turn";
  return {
    model: name,
    stream: true,
    stream_options: { include_usage: true },
    [provider === "openai" ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    ...(effort && (provider === "openrouter" ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(cached && { cache_control: { type: "ephemeral" } }),
    ...(tools.length > 0 && { tools }),
    messages: [...system, ...wireMessages(withValidCalls(request.messages), model, unreadable)],
  };
}

/** Ollama drops `$ref`, `oneOf`, `const` and `default`, so they are spelled with the keywords that it keeps. */
function forOllama(root: JsonObject): JsonObject {
  let inlined = 0;
  function respell(node: unknown, open: string[]): JsonObject {
    if (!isObject(node)) return {};
    const { $ref, $defs, definitions, oneOf, const: only, default: usual, ...schema } = node;
    if (typeof $ref === "string" && !open.includes($ref) && inlined++ < MAX_INLINED) {
      const path = $ref.split("/").slice(1);
      const target = path.reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), root);
      return { ...respell(target, [...open, $ref]), ...respell({ ...node, $ref: undefined }, open) };
    }
    const inner = (child: unknown) => respell(child, open);
    const choices = schema.anyOf ?? oneOf;
    if (Array.isArray(choices)) schema.anyOf = choices.map(inner);
    if (schema.items) schema.items = inner(schema.items);
    if (isObject(schema.properties)) {
      schema.properties = Object.fromEntries(Object.entries(schema.properties).map(([key, one]) => [key, inner(one)]));
    }
    if (only !== undefined) schema.enum = [only];
    if (usual !== undefined)
      schema.description = `${schema.description ?? ""} Default: ${JSON.stringify(usual)}`.trim();
    return schema;
  }
  return respell(root, []);
}
