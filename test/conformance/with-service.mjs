/** Starts the built `maitre serve http --tools` before the fixture server, and runs the command given with its `--url`. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";

const TOKEN = "conformance-0123456789abcdef";
const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
const [program, ...args] = process.argv.slice(2);

const fixture = {
  command: process.execPath,
  args: [fileAt("fixture-server.mjs")],
  default: "allow",
};
writeFileSync("agent.yaml", JSON.stringify({ servers: { fixture } }));
const serve = [fileAt("../../dist/maitre.cjs"), "serve", "http", "--tools", "--port", "0", "--config", "agent.yaml"];
const service = spawn(process.execPath, serve, {
  env: { ...process.env, MAITRE_TOKEN: TOKEN },
  stdio: ["ignore", "pipe", "inherit"],
});
const exited = once(service, "exit");
const [line] = await Promise.race([once(createInterface(service.stdout), "line"), exited]);
const { port } = new URL(/http:\S+/.exec(line)[0]);

// The suite cannot send a token, so this adds one. It changes nothing else, `Host` included.
const proxy = createServer((incoming, outgoing) => {
  const { method, url: path } = incoming;
  const headers = { ...incoming.headers, authorization: `Bearer ${TOKEN}` };
  const onward = request({ host: "127.0.0.1", port, method, path, headers, agent: false }, (response) => {
    outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
    pipeline(response, outgoing, () => {});
  });
  outgoing.on("close", () => onward.destroy());
  incoming.pipe(onward).on("error", () => outgoing.destroy());
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

const suite = spawn(program, [...args, "--url", `http://127.0.0.1:${proxy.address().port}/mcp`], { stdio: "inherit" });
const [code] = await once(suite, "exit");
service.kill();
await exited;
process.exit(code ?? 1);
