import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";

const CALL = { type: "tool_use", id: "call", name: "outside__calculate", input: {} };
const REPLIES = [
  reply(CALL, { type: "input_json_delta", partial_json: '{"expression":"1+1"}' }, "tool_use"),
  reply({ type: "text", text: "" }, { type: "text_delta", text: "Two." }, "end_turn"),
];

function reply(block: object, delta: object, stop: string): string {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const events = [
    { type: "message_start", message: { usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: stop }, usage },
    { type: "message_stop" },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/** Does one task with the built CLI and a stand-in model, so that the package ships the code cache that it leaves. */
export async function warmUp(): Promise<void> {
  const cli = resolve("dist/maitre.cjs");
  const folder = await mkdtemp(join(tmpdir(), "maitre-build-"));
  const replies = [...REPLIES];
  const model = createServer((request, response) => request.resume().on("end", () => response.end(replies.shift())));
  try {
    await once(model.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
    const outside = { command: process.execPath, args: [cli, "server", "calculator"] };
    const servers = { outside, files: { builtin: "filesystem" }, shell: { builtin: "shell" } };
    await writeFile(join(folder, "agent.yaml"), stringify({ model: { name: "claude-sonnet-5-6", baseUrl }, servers }));
    const args = [cli, "run", "--config", "agent.yaml", "Add one and one."];
    const running = promisify(execFile)(process.execPath, args, { cwd: folder, env: { HOME: folder } });
    running.child.stdin?.end();
    await running;
  } finally {
    model.close();
    await rm(folder, { recursive: true, force: true });
  }
}
