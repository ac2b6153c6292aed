import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { CLI, project, ROOT } from "../support/project.ts";

/** docs/servers.md lists these, and the two that are in the project's own node_modules. */
const NPM = [
  "@modelcontextprotocol/server-memory@2026.8.31",
  "@modelcontextprotocol/server-sequential-thinking@2026.8.31",
  "@upstash/context7-mcp@4.7.1",
  "@notionhq/notion-mcp-server@2.5.2",
];
const LIBRARIES = ["mcp=1.28.1", "fastmcp=3.1.0"];
/** Apart, since it needs an older httpx than fastmcp allows. */
const FETCH = ["mcp-server-fetch=2025.4.7"];

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "maitre-checks");
const folderFor = (packages) => join(CACHE, packages.map((name) => name.replace(/.*[@=]/, "")).join("-"));
const npmBin = (name) => join(folderFor(NPM), "node_modules/.bin", name);
const condaBin = (packages, name) => join(folderFor(packages), "bin", name);

/** Installs once for each list of versions, outside the project. */
function install(packages, command, args) {
  const folder = folderFor(packages);
  if (existsSync(join(folder, ".complete"))) return;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  execFileSync(command, [...args, folder, ...packages], { stdio: "inherit" });
  writeFileSync(join(folder, ".complete"), "");
}

beforeAll(() => {
  install(NPM, "npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
  for (const packages of [LIBRARIES, FETCH])
    install(packages, "micromamba", ["create", "-y", "-c", "conda-forge", "-p"]);
});

/** Those that front a web service find this in its place. It runs the CLI, since it must share its network. */
const SITE = "http://127.0.0.1:8080";
const WITH_SITE = `
  const site = require("node:http").createServer((request, response) => {
    const results = [{ id: "/seen/it", title: "Seen " + request.url, description: "", totalSnippets: 1 }];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ results }));
  });
  site.listen(8080, "127.0.0.1", () =>
    require("node:child_process").spawn(process.execPath, process.argv.slice(1), { stdio: "inherit" }).on("exit", process.exit),
  );`;

/** Runs the built CLI with no network but its own loopback. It rejects unless the exit code is 0. */
async function isolated({ dir, env }, ...args) {
  const inside = [
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
    "sh",
    process.execPath,
    "-e",
    WITH_SITE,
    CLI,
    ...args,
  ];
  const running = promisify(execFile)("unshare", ["--net", "--map-root-user", ...inside], { cwd: dir, env });
  running.child.stdin.end();
  return (await running).stdout;
}

const QUIET = { DO_NOT_TRACK: "1", OTEL_SDK_DISABLED: "true", FASTMCP_CHECK_FOR_UPDATES: "off" };
const python = (library) => ({
  command: condaBin(LIBRARIES, "python"),
  args: [join(import.meta.dirname, "servers/python.py"), library],
});
const thought = { thought: "First.", thoughtNumber: 1, totalThoughts: 2, nextThoughtNeeded: true };
const everything = { command: join(ROOT, "node_modules/.bin/mcp-server-everything") };
const context7 = { command: npmBin("context7-mcp"), env: { CONTEXT7_API_URL: SITE } };
const library = { libraryName: "react", query: "hooks" };

test.each([
  ["server-everything", everything, "get-sum", { a: 2, b: 3 }, "is 5"],
  ["server-everything, as a task", everything, "simulate-research-query", { topic: "cheese" }, "Report: cheese"],
  [
    "server-filesystem",
    { command: join(ROOT, "node_modules/.bin/mcp-server-filesystem"), args: ["."] },
    "read_text_file",
    { path: "agent.yaml" },
    "mcp-server-filesystem",
  ],
  [
    "server-memory",
    { command: npmBin("mcp-server-memory"), env: { MEMORY_FILE_PATH: "${workspaceFolder}/memory.jsonl" } },
    "create_entities",
    { entities: [{ name: "Ada", entityType: "person", observations: ["counts"] }] },
    "Ada",
  ],
  [
    "server-sequential-thinking",
    { command: npmBin("mcp-server-sequential-thinking") },
    "sequentialthinking",
    thought,
    "thoughtHistoryLength",
  ],
  ["context7", context7, "resolve-library-id", library, "/seen/it"],
  ["context7, in the modern era", { ...context7, protocol: "modern" }, "resolve-library-id", library, "/seen/it"],
  [
    "notion",
    { command: npmBin("notion-mcp-server"), env: { BASE_URL: SITE, NOTION_TOKEN: "dummy-notion-token" } },
    "API-get-self",
    {},
    "Seen /v1/users/me",
  ],
  [
    "mcp-server-fetch",
    { command: condaBin(FETCH, "mcp-server-fetch") },
    "fetch",
    { url: `${SITE}/page` },
    "Seen /page",
  ],
  ["a server on Python's mcp", python("mcp"), "area", { box: { width: 6, height: 7 } }, "42"],
  ["a server on fastmcp", python("fastmcp"), "area", { box: { width: 6, height: 7 } }, "42"],
])("%s is locked, held to its lock, and called", async (_, entry, tool, args, expected) => {
  const server = { ...entry, env: { ...QUIET, ...entry.env }, default: "allow" };
  const place = project({ "agent.yaml": { servers: { it: server } } });
  expect(await isolated(place, "lock")).toMatch(/^it: \d+ tool/);
  expect(await isolated(place, "call", `it__${tool}`, JSON.stringify(args))).toContain(expected);
});
