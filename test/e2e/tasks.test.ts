import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentProject, calls, resultsIn } from "../support/agent.ts";
import { startFakeOpenMeteo } from "../support/fake-open-meteo.ts";
import { ROOT } from "../support/project.ts";

const SHIPPED = readFileSync(join(ROOT, "agent.yaml"), "utf8");
const lastResults = (api) => api.requests.slice(1).map((request) => resultsIn(request)[0].text);

test("a coding task: search, read, edit, a failing test, a mend, and a passing one", async () => {
  const edit = (old_text, new_text) => calls(["files__edit_file", { path: "src/mean.mjs", old_text, new_text }]);
  const runTests = calls(["shell__run", { command: "node --test" }]);
  const replies = [
    { thinking: "Find it first.", ...calls(["files__grep", { pattern: "function mean" }]) },
    calls(["files__read_file", { path: "src/mean.mjs" }]),
    edit("/ 2", "/ (list.length - 1)"),
    runTests,
    { text: "That was wrong.", ...edit("(list.length - 1)", "list.length") },
    runTests,
    "Mended.",
  ];
  const { api, run, read } = await agentProject(replies, {
    "agent.yaml": SHIPPED,
    "src/mean.mjs": "export function mean(list) {\n  return list.reduce((a, b) => a + b) / 2;\n}\n",
    "mean.test.mjs": `import assert from "node:assert"; import { mean } from "./src/mean.mjs"; assert.equal(mean([1, 2, 6]), 3);`,
  });

  const { code, stdout, stderr } = await run(["run", "--yes", "Mend mean()."]);

  expect([code, stdout]).toEqual([0, "Mended.\n"]);
  expect(stderr).toContain("That was wrong.");
  expect(stderr).toMatch(/7 turns · .* cached.* · \$0\.\d+ · /);
  const [found, source, , failed, , passed] = lastResults(api);
  expect(found).toContain("src/mean.mjs");
  expect(source).toContain("list.reduce");
  expect(failed).toContain("[exit code 1]");
  expect(passed).toContain("[exit code 0]");
  expect(read("src/mean.mjs")).toContain("/ list.length;");
});

test("the umbrella question is answered from the forecast", async () => {
  const meteo = await startFakeOpenMeteo();
  const model = (request, index) =>
    index === 0
      ? calls(["weather__get_weather", { city: "Paris", days: 2 }])
      : `${resultsIn(request)[0].text.includes("12.4") ? "Take" : "Leave"} the umbrella.`;
  const servers = { weather: { builtin: "weather", args: meteo.args } };
  const { api, run } = await agentProject(model, { "agent.yaml": { servers } });
  expect(await run(["Do I need an umbrella in Paris tomorrow?"])).toMatchObject({ stdout: "Take the umbrella.\n" });
  expect(lastResults(api)[0]).toMatch(/France[\s\S]*Open-Meteo/);
});

test("the shipped config hides .env, and refuses a write when nobody can be asked", async () => {
  const replies = [
    calls(["files__read_file", { path: ".env" }]),
    calls(["files__write_file", { path: "notes/a.txt", content: "a" }]),
    "Could not.",
  ];
  const { api, run, exists } = await agentProject(replies, { ".env": "COLOUR=teal" });
  const { code, stderr } = await run(["run", "--config", join(ROOT, "agent.yaml"), "Go on."]);
  expect([code, exists("notes/a.txt")]).toEqual([6, false]);
  expect(JSON.stringify(api.requests)).not.toContain("teal");
  expect(stderr).toContain("2 calls were refused: files__read_file, files__write_file.");
  expect(stderr).toMatch(/calls were refused.*\n.*\nservers:\n {2}files:\n {4}allow:\n {6}- write_file: .*\n$/);
  expect((await run(["sessions", "show", "last"])).stdout).toContain("[deny with nobody to ask, default: ask");
});

test("--attach sends text, an image and a PDF, and --output-schema gives a checked value", async () => {
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const { api, run } = await agentProject(['{"total":"many"}', 'Here:\n```json\n{"total": 3}\n```'], {
    "a.txt": "three pears",
    "b.png": Buffer.from(png, "base64"),
    "c.pdf": "%PDF-1.4\n%%EOF\n",
    "schema.json": JSON.stringify({ type: "object", properties: { total: { type: "integer" } }, required: ["total"] }),
  });
  const attached = ["a.txt", "b.png", "c.pdf"].flatMap((name) => ["--attach", name]);
  const { json } = await run(["run", "--json", "--output-schema", "schema.json", ...attached, "Count."]);
  expect(json()).toMatchObject({ stop: "completed", output: { total: 3 }, turns: 2 });
  const sent = api.requests[0].messages[0].content;
  expect(sent.map(({ type }) => type)).toEqual(["text", "text", "image", "document"]);
  expect(sent[1].text).toContain("three pears");
  expect((await run(["sessions", "--json"])).json()[0].title).toBe("Count.");
  expect(await run(["run", "--attach", "d.txt", "Count."])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Cannot attach d.txt"),
  });
});
