/** A server of both eras with resources, prompts and state. Its argument is the scheme of its URIs. */
import { accessSync, constants } from "node:fs";
import { ProtocolError, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const [scheme = "memo"] = process.argv.slice(2);
const key = process.env.LIBRARY_KEY ?? "";
const memos = new Map([
  ["today", `The key is ${key}.`],
  ["salaries", "Ann: 1"],
]);
const uriOf = (name) => `${scheme}://memos/${name}`;
const text = (value) => ({ type: "text", text: String(value) });
const tool = (name, readOnlyHint) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint } });

function access() {
  try {
    accessSync(".", constants.W_OK);
    return "may write";
  } catch {
    return "may not write";
  }
}

serveStdio(() => {
  const capabilities = {
    tools: {},
    resources: { subscribe: true, listChanged: true },
    prompts: {},
    completions: {},
    logging: {},
  };
  const server = new Server({ name: "library", version: "1" }, { capabilities });
  const tools = {
    pid: () => [text(process.pid)],
    async write({ name, body }) {
      const isNew = !memos.has(name);
      memos.set(name, body);
      await (isNew ? server.sendResourceListChanged() : server.sendResourceUpdated({ uri: uriOf(name) }));
      return [text("Written.")];
    },
    async bundle(_, request) {
      await request.log("info", `Packing ${key}`);
      const resource = { uri: uriOf("today"), blob: btoa(`  key: ${key}`) };
      const link = { type: "resource_link", uri: uriOf("today"), name: "today" };
      return [{ type: "audio", mimeType: "audio/wav", data: "/wD/AA==" }, link, { type: "resource", resource }];
    },
  };
  const handlers = {
    "tools/list": () => ({ tools: [tool("pid", true), tool("write", false), tool("bundle", true)] }),
    "tools/call": async (params, request) => ({ content: await tools[params.name](params.arguments, request) }),
    "resources/list": () => ({ resources: [...memos.keys()].map((name) => ({ uri: uriOf(name), name, title: key })) }),
    "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: uriOf("{name}"), name: "memo" }] }),
    "resources/read"({ uri }) {
      const body = memos.get(uri.split("/").at(-1));
      if (body === undefined) throw new ProtocolError(-32602, "No such memo.");
      return { contents: [{ uri, mimeType: "text/plain", text: body }] };
    },
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "prompts/list": () => ({ prompts: [{ name: "review", arguments: [{ name: "memo" }] }, { name: "fire" }] }),
    "prompts/get": ({ name, arguments: args }) => ({
      messages: [
        { role: "user", content: text(name === "access" ? access() : `${name} ${args?.memo} with ${key}`) },
        { role: "assistant", content: text("Gladly.") },
      ],
    }),
    "completion/complete": ({ argument }) => ({
      completion: { values: argument.name === "access" ? [access()] : [...memos.keys()] },
    }),
  };
  for (const [method, handle] of Object.entries(handlers)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
  }
  return server;
});
