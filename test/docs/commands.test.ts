import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI, project } from "../support/project.ts";
import { blocks } from "./pages.ts";

const LINES = blocks("sh").flatMap(({ page, code }) =>
  code.split("\n").flatMap((line) => (/(^| )maitre [a-z-]/.test(line.replace(/ +# .*/, "")) ? [{ page, line }] : [])),
);

/** These need another program, a service or a terminal. Their own tests run them, and here only their flags are checked. */
const NEEDS_MORE =
  /ollama|-m local|--temporal|OTEL_|pbpaste|git diff|--answer|--call|maitre (serve http|chat|search|install|update|log|test|models|check --model|resources|prompts)|browser__|memo:/;

/** The lines of these pages build on each other, so guides.test.ts runs them in order. */
const isGuide = (page) => /walkthrough|recipes/.test(page);
const needsMore = ({ page, line }) => (isGuide(page) ? /(sql|browser)\.yaml/ : NEEDS_MORE).test(line);

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const price = { input: 1, output: 1 };
const FILES = {
  "agent.yaml": {
    model: { name: "script/say.yaml", price },
    codeMode: true,
    servers: { calculator: { builtin: "calculator" }, shell: { builtin: "shell" } },
  },
  "ci/agent.yaml": { model: { name: "script/../say.yaml", price } },
  "ci/agent.lock": '{ "version": 1, "servers": {} }',
  "say.yaml": [{ say: "{}" }, { say: "{}" }, { say: "{}" }],
  "ask.yaml": [{ call: [{ shell__run: { command: "true" } }] }, { say: "Done." }],
  "tasks.jsonl": '{"id": 1, "prompt": "Go on."}\n',
  "tickets.csv": "ticket,customer,body\n1,ACME,Late\n",
  "pages.csv": "url\nhttp://127.0.0.1/\n",
  "chart.png": Buffer.from(PNG, "base64"),
  "notes.pdf": "%PDF-1.4",
  "invoice.pdf": "%PDF-1.4",
  "invoice.schema.json": '{ "type": "object" }',
  ".vscode/mcp.json": '{ "servers": { "time": { "command": "time-server" } } }',
};

/** What must have happened before a line can work. */
function before(line) {
  if (line.includes("maitre init")) return "rm agent.yaml";
  if (line.includes("maitre remove")) return "maitre add browser -- browser";
  if (line.includes("maitre lock")) return "maitre lock";
  if (line.includes("maitre approve")) return "maitre run -m script/ask.yaml --on-ask wait Go on";
  if (line.includes("--before 3")) return "maitre run One && maitre resume last Two && maitre resume last Three";
  return /maitre (sessions|resume|report)/.test(line) ? "maitre run Go on" : "true";
}

test.each(LINES.filter((each) => !isGuide(each.page) && !needsMore(each)))("$page: $line", async ({ line }) => {
  const { dir, env } = project(FILES, { DATABASE_URL: "db", GITHUB_TOKEN: "token" });
  const script = [
    `exec </dev/null; maitre() { "${process.execPath}" "${CLI}" "$@"; }`,
    `${before(line)} >/dev/null 2>&1`,
    line.replace(/\b(ID|SESSION|3e3b)\b/, "last"),
  ];
  const ran = await promisify(execFile)("sh", ["-c", script.join("\n")], { cwd: dir, env }).catch((error) => error);
  expect(ran.code ?? 0, ran.stderr).toBe(0);
});

test("every other command in the docs has the flags that they give it", async () => {
  const { run } = project();
  const helps = new Map();
  for (const { page, line } of LINES.filter(needsMore)) {
    const [, command = "chat", rest] = /maitre (serve http|[a-z]+)?(.*?)( \| .*| # .*)?$/.exec(line);
    if (!helps.has(command)) helps.set(command, (await run([...command.split(" "), "--help"])).stdout);
    const words = [`maitre ${command}`, ...(rest.match(/(?<=^| )--?[a-z][a-z-]*/g) ?? [])];
    expect(
      words.filter((word) => !helps.get(command).includes(word)),
      `${page}: ${line}`,
    ).toEqual([]);
  }
  expect(helps.size).toBeGreaterThan(5);
});
