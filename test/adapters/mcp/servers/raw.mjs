// A legacy server with no SDK, which misbehaves as its arguments and its tools' arguments say.
import { spawn } from "node:child_process";
import { appendFileSync, closeSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const options = JSON.parse(process.argv[2] ?? "{}");
const write = (message) =>
  process.stdout.write(`${options.noise ?? ""}${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const say = (text) => ({ content: [{ type: "text", text }] });
const received = [];
const waiting = new Map();
let release = () => {};

while (options.waitWhile && existsSync(options.waitWhile)) await sleep(10);
if (options.failIf && existsSync(options.failIf)) {
  console.error("cannot start today");
  process.exit(9);
}
if (options.stubborn) {
  setInterval(() => {}, 1000);
  process.on("SIGTERM", () => {});
}

function ask(method, params) {
  const id = `q${waiting.size}`;
  write({ id, method, params });
  return new Promise((answered) => waiting.set(id, answered));
}

const tools = {
  echo: ({ text }) => say(text),
  result: ({ result }) => result,
  envelope: ({ fields }, { id }) => new Promise(() => write({ id, ...fields })),
  about: () => say(JSON.stringify({ pid: process.pid, env: process.env, cwd: process.cwd(), received })),
  big: ({ bytes }) => say("x".repeat(bytes)),
  shout: () =>
    new Promise((done) => process.stderr.write(`${"e".repeat(1 << 20)}\nlast words\n`, () => done(say("said")))),
  crash({ holdPipes }) {
    appendFileSync("crashes", "x");
    if (holdPipes) spawn("sleep", ["600"], { stdio: "inherit" });
    console.error("out of cheese");
    process.exit(7);
  },
  quit() {
    process.stdin.destroy();
    closeSync(0);
    setTimeout(process.exit, 50);
    return say("bye");
  },
  hang: () => new Promise((done) => (release = () => done(say("released")))),
  release: () => release() ?? say("done"),
  async work({ steps, ms }, { params }) {
    for (let progress = 1; progress <= steps; progress++) {
      write({
        method: "notifications/progress",
        params: { progressToken: params._meta.progressToken, progress, total: steps },
      });
      await sleep(ms);
    }
    return say("worked");
  },
  change({ extra }) {
    options.extra = extra;
    write({ method: "notifications/tools/list_changed" });
    return say("changed");
  },
  ask: async ({ method = "elicitation/create", params }) => say(JSON.stringify(await ask(method, params))),
  askLater({ params }) {
    setTimeout(() => ask("elicitation/create", params), 30);
    return say("later");
  },
};

function list(cursor) {
  if (options.pages) return options.pages[cursor ?? "first"];
  const extra = options.extra ?? (options.extraFile && JSON.parse(readFileSync(options.extraFile, "utf8")));
  return {
    tools: [...Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })), ...(extra ?? [])],
  };
}

async function handle(message) {
  const { method, params } = message;
  if (method === "tools/list") return list(params?.cursor);
  if (method === "tools/call")
    return (tools[params.name] ?? (() => say(`ran ${params.name}`)))(params.arguments, message);
  if (method !== "initialize") return options.answers?.[method];
  await sleep(options.delay ?? 0);
  return (
    options.greeting ?? {
      protocolVersion: "2024-11-05",
      capabilities: { tools: {} },
      serverInfo: { name: "raw", version: "1" },
    }
  );
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const message = JSON.parse(line);
  const { id, method } = message;
  if (!method) return waiting.get(id)(message.result ?? message.error);
  if (options.strictStart && received.length === 0 && method !== "initialize") {
    if (options.strictStart === "exit") process.exit(1);
    if (options.strictStart === "error") write({ id, error: { code: -32602, message: "Invalid request parameters" } });
    return;
  }
  received.push(message);
  if (id === undefined) return;
  const result = await handle(message);
  write(result === undefined ? { id, error: { code: -32601, message: "Method not found" } } : { id, result });
});
