// A server with an app, which counts in its process's memory. Its argument is the `csp` that the app declares.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const bundle = readFileSync(createRequire(import.meta.url).resolve("@modelcontextprotocol/ext-apps/app-with-deps"));
const html = `<!doctype html><h1>Counter</h1><output></output><script type="module">
import { App } from "data:text/javascript;base64,${bundle.toString("base64")}";
const app = (window.app = new App({ name: "counter", version: "1" }));
window.heard = [];
addEventListener("message", ({ data }) => heard.push(data));
app.ontoolresult = ({ structuredContent, _meta }) => {
  document.querySelector("output").value = \`\${structuredContent.count} in \${_meta.colour}\`;
};
await app.connect();
</script>`;

let count = 0;
let extensions;
const tool = (name, readOnlyHint, ui) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint },
  _meta: { ui },
});
const tools = [
  tool("show", false, { resourceUri: "ui://counter" }),
  tool("broken", true, { resourceUri: "ui://missing" }),
  tool("look", true, { visibility: ["app"] }),
  tool("add", false, { visibility: ["app"] }),
  tool("wipe", false, { visibility: ["app"] }),
  tool("private", true, { visibility: ["model"] }),
  tool("post", false),
];

const methods = {
  initialize({ protocolVersion, capabilities }) {
    ({ extensions } = capabilities);
    return {
      protocolVersion,
      capabilities: { tools: {}, resources: {} },
      serverInfo: { name: "counter", version: "1" },
    };
  },
  "tools/list": () => ({ tools }),
  "tools/call"({ name, arguments: { by = 0 } }) {
    count = name === "wipe" ? 0 : count + by;
    const _meta = { colour: "teal", key: process.env.API_KEY, extensions };
    return { content: [{ type: "text", text: `It is ${count}.` }], structuredContent: { count }, _meta };
  },
  "resources/read"({ uri }) {
    const _meta = { ui: { csp: JSON.parse(process.argv[2] ?? "{}") } };
    if (uri === "ui://counter")
      return { contents: [{ uri, mimeType: "text/html;profile=mcp-app", text: html, _meta }] };
    if (uri === "count://now") return { contents: [{ uri, text: String(count) }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params);
  const reply = result ? { result } : { error: { code: -32601, message: "Not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
