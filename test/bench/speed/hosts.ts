/** How each host is set up and started. Each gets a folder, the model's URL and the same servers. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed } from "../../support/outside.ts";

const KEY = "sk-dummy-0123456789";
const PROMPT = "Call echo until told to stop.";
const writeJson = (path, value) => writeFileSync(path, JSON.stringify(value));

export const leanPeer = () => {
  const folder = installed(`@anthropic-ai/claude-code-${process.platform}-${process.arch}@2.1.358`);
  return ({ folder: home, url, servers }) => {
    writeJson(join(home, "mcp.json"), { mcpServers: servers });
    const allowed = Object.keys(servers).map((name) => `mcp__${name}`);
    const flags = ["--bare", "--tools", "", "--strict-mcp-config", "--mcp-config", "mcp.json", "--allowedTools"];
    return {
      command: [join(folder, "claude"), "-p", PROMPT, ...flags, ...allowed],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    };
  };
};

/** It takes its prompt at a `> `, stops after ten turns to ask for another, and never exits. */
export const tinyAgents = (node) => {
  const folder = installed("@huggingface/tiny-agents@0.3.4");
  return ({ folder: home, url, servers }) => {
    const list = Object.values(servers).map((server) => ({ type: "stdio", ...server }));
    writeJson(join(home, "agent.json"), { model: "m", endpointUrl: `${url}/v1`, apiKey: KEY, servers: list });
    return {
      command: [node, join(folder, "dist/cli.js"), "run", home],
      env: { HF_HUB_DISABLE_TELEMETRY: "1" },
      type: PROMPT,
    };
  };
};

export const maitre =
  (node, cli, { locked = false, settings = {} } = {}) =>
  ({ folder, url, servers }) => {
    const allowed = Object.entries(servers).map(([name, server]) => [name, { ...server, default: "allow" }]);
    writeJson(join(folder, "agent.yaml"), {
      servers: Object.fromEntries(allowed),
      limits: { turns: 200 },
      ...settings,
    });
    const config = ["--config", "agent.yaml"];
    if (locked) execFileSync(node, [cli, "lock", ...config], { cwd: folder, env: { HOME: folder }, stdio: "pipe" });
    return { command: [node, cli, "run", ...config, PROMPT], env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY } };
  };
