import { createCatalog } from "../../../host/adapters/tools/catalog.ts";
import { textOf } from "../../../host/core/content.ts";
import { textResult } from "../../../host/core/tool.ts";

/** A server's listing. Each tool is a name, or a definition. */
export function listing(server, tools, instructions?) {
  return {
    instructions,
    tools: tools.map((given) => {
      const tool = typeof given === "string" ? { name: given } : given;
      return {
        description: "",
        inputSchema: { type: "object" },
        readOnly: true,
        origin: { server, name: tool.name },
        call: async () => textResult(`${server}/${tool.name}`),
        ...tool,
      };
    }),
  };
}

/** The catalog function over these listings, which a test may replace. `defer` holds each server's setting, and `builtin` its bundled program. */
export function catalogs(listings, { defer = {}, builtin = {}, toolVerdict = (_tool) => "allow", model = {} } = {}) {
  const servers = Object.keys({ ...defer, ...builtin }).map((name) => ({
    name,
    defer: defer[name],
    transport: builtin[name] ? { type: "builtin", builtin: builtin[name] } : { type: "stdio" },
  }));
  return createCatalog({
    sources: () => listings.map((one) => ({ list: async () => one })),
    config: { servers, model },
    toolVerdict,
  });
}

/** Calls a tool as the gate would, and adds the result's text. */
export async function call(tool, args, context = {}) {
  const result = await tool.call(args, {
    session: "s",
    id: "c1",
    resultTokens: 8000,
    signal: new AbortController().signal,
    ...context,
  });
  return { ...result, text: textOf(result.content) };
}
