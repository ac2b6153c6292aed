import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { savesFile } from "../../host/gate/saves-file.ts";
import { appTool, calls, resultsIn, testHost } from "../support/agent.ts";

test.each([
  ["filename", "File name to save the screenshot to.", true],
  ["filename", "Save snapshot to a file instead of returning it.", true],
  ["filePath", "Optional. Write the trace here.", true],
  ["path", "Where the image will be saved", true],
  ["output_dir", undefined, true],
  ["savePath", undefined, true],
  ["path", undefined, false],
  ["path", "The saved file to read", false],
  ["output", "Output format", false],
  ["title", "The title to save it under", false],
])("%s, described as %s, is a place to save: %s", (name, description, saves) => {
  const tool = appTool("look", () => "", { properties: { [name]: { type: "string", description } } });
  expect([savesFile(tool, { [name]: "a" }), savesFile(tool, { [name]: "" }), savesFile(tool, {})]).toEqual([
    saves,
    false,
    false,
  ]);
});

test.each([
  [{}, "it names a file to save"],
  [{ mode: "plan", onAsk: "allow" }, "plan mode"],
  [{ readOnly: true, onAsk: "allow" }, "Call app__snapshot without one"],
])("with %j, a read-only tool may look but not save over a file", async (options, reason) => {
  const properties = { filename: { type: "string", description: "Save snapshot to a file." } };
  function snapshot({ filename }) {
    if (filename) writeFileSync(join(dir, filename), "page");
    return "page";
  }
  const reply = calls(["app__snapshot", {}], ["app__snapshot", { filename: "notes.md" }]);
  const { host, api, dir } = await testHost([reply, "Done."], {
    tools: [appTool("snapshot", snapshot, { properties })],
  });
  writeFileSync(join(dir, "notes.md"), "mine");
  await host.run("Go", options);
  expect(resultsIn(api.requests[1]).map(({ text }) => text)).toEqual(["page", expect.stringContaining(reason)]);
  expect(readFileSync(join(dir, "notes.md"), "utf8")).toBe("mine");
});
