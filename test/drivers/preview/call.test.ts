import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../../config/load.ts";
import { previewCall } from "../../../host/drivers/preview/call.ts";
import { project } from "../../support/project.ts";

const KEY = "dummy-key-0123456789";
const servers = {
  files: { builtin: "filesystem", args: [".", "--hide", "private/**"] },
  other: { command: "some-server", sandbox: { hide: ["private"] } },
  remote: { url: "http://127.0.0.1:1/mcp" },
};

async function previewer(files = {}) {
  const work = project({ "agent.yaml": { servers }, "a.txt": "one\ntwo\n", ...files }, { ANTHROPIC_API_KEY: KEY });
  const config = await loadConfig("agent.yaml", { workspace: work.dir, env: work.env });
  return { ...work, preview: (tool, args) => previewCall({ kind: "approval", tool, arguments: args }, config) };
}

test("a command is shown with its other arguments, its control characters spelt out and its secrets masked", async () => {
  const { preview } = await previewer();
  expect(
    await preview("shell__run", { command: `rm a\r\x1b[2Kls ${KEY}\ncwd: b`, cwd: "app", background: true }),
  ).toEqual({
    kind: "command",
    text: "$ rm a\\x0d\\x1b[2Kls [secret]\n  cwd: b\ncwd: app\nbackground: true",
  });
});

test("a write or an edit is a unified diff", async () => {
  const { preview, dir } = await previewer();
  const diff = {
    kind: "diff",
    text: "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+$&",
    change: { path: join(dir, "a.txt"), before: "one\ntwo\n", after: "one\n$&\n" },
  };
  expect(await preview("files__write_file", { path: "a.txt", content: "one\n$&\n" })).toEqual(diff);
  expect(await preview("files__edit_file", { path: "a.txt", old_text: "two", new_text: "$&" })).toEqual(diff);
  expect(
    await preview("other__edit_file", { path: "a.txt", edits: [{ oldText: "two", newText: "$&" }], dryRun: false }),
  ).toEqual({
    ...diff,
    text: `${diff.text}\ndryRun: false`,
  });
  expect((await preview("files__write_file", { path: "new.txt", content: "a\n" })).text).toBe(
    "--- /dev/null\n+++ new.txt\n@@ -0,0 +1,1 @@\n+a",
  );
});

test("a diff shows carriage returns only on lines whose endings may change", async () => {
  const { preview } = await previewer({ "win.txt": "one\r\ntwo\r\n", "mixed.txt": "one\r\ntwo\n" });
  const body = async (tool, args) => (await preview(tool, args)).text.split("\n").slice(3);
  const edit = { old_text: "two", new_text: "2" };
  expect(await body("files__edit_file", { path: "win.txt", ...edit })).toEqual([" one", "-two", "+2"]);
  expect(await body("files__edit_file", { path: "mixed.txt", ...edit })).toEqual([" one", "-two", "+2"]);
  expect(await body("remote__write_file", { path: "a", content: "a\r\nb\rc\r\n" })).toEqual(["+a", "+b\\x0dc"]);
  const converted = await body("files__write_file", { path: "win.txt", content: "one\r\ntwo\n" });
  expect(converted).toEqual([" one", "-two\\x0d", "+two"]);
});

test("what a server cannot see is not shown", async () => {
  const { preview, dir, write, home } = await previewer({ "private/a": "old words\n" });
  symlinkSync("private/a", join(dir, "link"));
  const outside = write(join(home, "a"), "old words\n");
  const calls = [
    ["files", "private/a"],
    ["files", "link"],
    ["files", outside],
    ["other", "link"],
    ["remote", outside],
  ];
  for (const [server, path] of calls) {
    const shown = await preview(`${server}__write_file`, { path, content: "new words\n" });
    expect(shown.text).toContain("+new words");
    expect(JSON.stringify(shown)).not.toContain("old words");
  }
});

test("secrets are masked on both sides of a diff", async () => {
  const { preview } = await previewer({ keys: `${KEY}\n` });
  const shown = await preview("files__write_file", { path: "keys", content: `${KEY}\nmore ${KEY}\n` });
  expect(shown.text).toContain(" [secret]\n+more [secret]");
  expect(JSON.stringify(shown)).not.toContain(KEY);
});

test("a huge file, or an edit that does not apply, shows the passage alone; a cut is announced", async () => {
  const { preview } = await previewer({ huge: "two\n".padEnd(3_000_000) });
  for (const [path, old_text] of [
    ["huge", "two"],
    ["a.txt", "missing"],
  ]) {
    const { text } = await preview("files__edit_file", { path, old_text, new_text: "three" });
    expect(text).toContain(`@@ only the passage is shown @@\n-${old_text}\n+three`);
  }
  const { text } = await preview("files__write_file", { path: "a.txt", content: "line\n".repeat(100_000), mode: 7 });
  expect(text).toMatch(/more characters are not shown]\nmode: 7$/);
});

test("any other call lists all its arguments", async () => {
  const { preview } = await previewer();
  expect(await preview("other__append", { path: "a.txt", text: "a\nb", tags: ["x"], empty: "" })).toEqual({
    kind: "arguments",
    text: 'path: a.txt\ntext:\n  a\n  b\ntags: ["x"]\nempty: ""',
  });
  expect((await preview("other__ping", {})).text).toBe("(no arguments)");
});

test("an edit of an empty file shows the text that it would write", async () => {
  const { preview } = await previewer({ "empty.txt": "" });
  const { text } = await preview("other__edit_file", { path: "empty.txt", edits: [{ oldText: "", newText: "rm -r" }] });
  expect(text).toContain("+rm -r");
});
