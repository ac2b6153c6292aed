// A made-up web site, with a search in SearXNG's format, so that the example needs no internet.
import { createServer } from "node:http";
import { createInterface } from "node:readline";

const port = Number(process.argv[2]);
const PAGES = {
  "/timetable": ["Timetable", "The Skarvik ferry runs hourly from 06:10.", "The last ferry leaves at 22:10."],
  "/winter": ["Winter service", "Storms may close Skarvik.", "From November to March the last ferry leaves at 19:40."],
  "/bakery": ["The bakery", "It opens at seven.", "The cardamom buns sell out by nine."],
};

function search(query) {
  const words = query.toLowerCase().split(/\s+/);
  return Object.entries(PAGES)
    .filter(([, page]) => words.some((word) => page.join(" ").toLowerCase().includes(word)))
    .map(([path, [title, content]]) => ({ url: `http://127.0.0.1:${port}${path}`, title, content }));
}

function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  if (pathname === "/search") return response.end(JSON.stringify({ results: search(searchParams.get("q") ?? "") }));
  const [title, ...paragraphs] = PAGES[pathname] ?? [];
  response.writeHead(title ? 200 : 404, { "content-type": "text/html; charset=utf-8" });
  response.end(`<h1>${title ?? "Not found"}</h1>${paragraphs.map((text) => `<p>${text}</p>`).join("")}`);
}

// It is also the least MCP server there can be, with no tools, so that maitre starts and stops it.
function answer(line) {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: "site", version: "1" };
  const reply =
    method === "initialize"
      ? { result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo } }
      : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}

createServer(serve).listen(port, "127.0.0.1", () => {
  createInterface({ input: process.stdin }).on("line", answer).on("close", process.exit);
});
