import { execSync } from "node:child_process";
import { chmodSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { filesystem } from "../../../servers/filesystem/index.ts";
import { connect } from "../connect.ts";

const start = (files) => connect(filesystem, { files });
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

describe("read_file", () => {
  test("gives a small file as it is, and a range with the way on", async () => {
    const { ok, fails } = await start({ a: "one\ntwo\nthree", empty: "" });
    expect(await ok("read_file", { path: "a" })).toBe("one\ntwo\nthree");
    expect(await ok("read_file", { path: "a", offset: 2, limit: 1 })).toBe(
      "two\n\n[Lines 2-2 of 3. For more, use offset 3.]",
    );
    expect(await ok("read_file", { path: "a", offset: 3, limit: 1 })).toBe("three");
    expect(await fails("read_file", { path: "a", offset: 4 })).toContain("has 3 lines");
    expect(await ok("read_file", { path: "empty" })).toBe("[The file is empty.]");
  });

  test("following the notes gives the whole file, very long lines too, in small pages", async () => {
    const content = `${"a line\r\n".repeat(5000)}x${"é😀".repeat(9000)}\nend`;
    const { ok } = await start({ big: content });
    let whole = "";
    for (let next = { offset: 1 }; next; ) {
      const page = await ok("read_file", { path: "big", ...next });
      expect(Buffer.byteLength(page)).toBeLessThan(21_000);
      const note = /\n\[Line.* use offset (\d+)(?: and column (\d+))?\.\]$/.exec(page);
      whole += page.slice(0, note?.index);
      next = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
    }
    expect(whole).toBe(content);
  });

  test("a column past its line's end does not give a later line under that line's number", async () => {
    const { ok, fails } = await start({ a: "one\ntwo\nthree\n" });
    expect(await fails("read_file", { path: "a", column: 6 })).toBe("Line 1 ends before column 6. Leave column out.");
    expect(await ok("read_file", { path: "a", offset: 2, column: 4 })).toBe("\nthree\n");
  });

  test("opens a file of 3 GB, and will not edit it", async () => {
    const { ok, fails, write } = await start({});
    truncateSync(write("huge.log", "line\n".repeat(5000)), 3e9);
    expect(await ok("read_file", { path: "huge.log", offset: 4000, limit: 1 })).toContain("Lines 4000-4000 of 3.0 GB");
    expect(await fails("edit_file", { path: "huge.log", old_text: "a", new_text: "b" })).toContain("may be 50.0 MB");
  });

  test("knows images and other encodings by their content", async () => {
    const { ok, fails, call } = await start({
      "picture.jpg": Buffer.from(PNG, "base64"),
      "large.png": Buffer.concat([Buffer.from(PNG, "base64")], 21e6),
      "not.png": "text",
      program: Buffer.from([127, 69, 0, 1]),
      wide: Buffer.from("\ufeffhé\n", "utf16le"),
      latin: Buffer.from("caf\xe9", "latin1"),
    });
    expect((await call("read_file", { path: "picture.jpg" })).content).toEqual([
      { type: "image", mimeType: "image/png", data: PNG },
    ]);
    expect(await fails("read_file", { path: "large.png" })).toContain("scale it down");
    expect(await ok("read_file", { path: "not.png" })).toBe("text");
    expect(await fails("read_file", { path: "program" })).toContain("binary file of 4 B");
    expect(await ok("read_file", { path: "wide" })).toBe("hé\n");
    expect(await ok("read_file", { path: "latin" })).toContain("not UTF-8");
  });
});

test("no tool waits on a FIFO", async () => {
  const { ok, fails, dir } = await start({ a: "x" });
  execSync("mkfifo pipe", { cwd: dir });
  const calls = {
    read_file: {},
    write_file: { content: "" },
    edit_file: { old_text: "a", new_text: "b" },
    grep: { pattern: "x" },
  };
  for (const [name, args] of Object.entries(calls)) {
    expect(await fails(name, { path: "pipe", ...args })).toContain("not a regular file");
  }
  expect(await ok("grep", { pattern: "x" })).toBe("a:1:x");
  expect(await ok("list_directory")).toBe("a\npipe (not a regular file)");
});

describe("searching", () => {
  const FILES = {
    ".gitignore": "built/\n*.log\n",
    ".git/config": "needle",
    ".github/ci.yml": "needle",
    "built/out.ts": "needle",
    "run.log": "needle",
    "src/a.ts": "one\r\nNeedle\r\nthree\r\n",
    "src/deep/b.js": "needle --flag",
    "src/data.bin": "\0needle",
  };

  test("glob honours ignore files, unless it is sent into what they ignore", async () => {
    const { ok, dir } = await start(FILES);
    const glob = async (pattern, path?) => (await ok("glob", { pattern, path })).split("\n");
    expect(await glob("**/*")).toEqual([".github/ci.yml", ".gitignore", "src/a.ts", "src/data.bin", "src/deep/b.js"]);
    expect(await glob("*.{ts,js}")).toEqual(["src/a.ts", "src/deep/b.js"]);
    for (const pattern of ["src/*.ts", "./src/*.ts", `${dir}/src/*.ts`])
      expect(await glob(pattern)).toEqual(["src/a.ts"]);
    expect(await glob("deep/*", "src")).toEqual(["src/deep/b.js"]);
    expect(await glob("*.ts", "built")).toEqual(["built/out.ts"]);
    expect((await glob("*.log"))[0]).toContain("No files match");
  });

  test("grep gives lines of text files, by path", async () => {
    const { ok, fails } = await start(FILES);
    expect(await ok("grep", { pattern: "needle" })).toBe(".github/ci.yml:1:needle\nsrc/deep/b.js:1:needle --flag");
    expect(await ok("grep", { pattern: "(?i)needle$", glob: "*.ts", context: 1 })).toBe(
      "src/a.ts:1-one\nsrc/a.ts:2:Needle\nsrc/a.ts:3-three",
    );
    expect(await ok("grep", { pattern: "needle", glob: "!*.yml" })).toBe("src/deep/b.js:1:needle --flag");
    expect(await ok("grep", { pattern: "--fl(?=ag)" })).toBe("src/deep/b.js:1:needle --flag");
    expect(await ok("grep", { pattern: "needle", path: "run.log" })).toBe("run.log:1:needle");
    expect(await fails("grep", { pattern: "(open" })).toContain("unclosed group");
    expect(await fails("grep", { pattern: "x", path: "nowhere" })).toContain("does not exist");
  });

  test("grep says when its glob has left no file to search", async () => {
    const { ok } = await start(FILES);
    expect(await ok("grep", { pattern: "needle", glob: "*.ts,*.js" })).toMatch(
      /^No matches, as no file fits the glob.*\{ts,js\}/,
    );
    expect(await ok("grep", { pattern: "thread", glob: "*.js" })).toMatch(/^No matches in text/);
  });

  test("grep names the files that it gave up on, but not hidden ones", async () => {
    const [torn, hard] = [`hit\n${"x\n".repeat(1e5)}\0\nhit\n`, `${"a".repeat(60)}!\n`];
    const files = { "a.log": torn, "b.txt": hard, "key.log": torn, "key.txt": hard };
    const { ok } = await connect(filesystem, { files, args: ["--hide", "key.*"] });
    expect(await ok("grep", { pattern: "hit" })).toBe("a.log:1:hit\n[Not searched in full: a.log (binary data).]");
    expect(await ok("grep", { pattern: "^(a|aa)+(?=b|$)$" })).toMatch(/\n\[Not searched in full: b.txt \([^,]*\)\.\]$/);
  });

  test.skipIf(!process.getuid?.())("a search names what it may not open", async () => {
    const { ok, dir } = await start({ "a.txt": "hit", "locked/b.txt": "hit" });
    chmodSync(`${dir}/locked`, 0);
    const found = [await ok("grep", { pattern: "hit" }), await ok("glob", { pattern: "*.txt" })];
    chmodSync(`${dir}/locked`, 0o700);
    for (const text of found) expect(text).toContain("[Not searched in full: locked (Permission denied).]");
  });

  test("a pattern can span lines", async () => {
    const { ok } = await connect(filesystem, { files: { a: "one\ntwo\none\nthree\n" } });
    expect(await ok("grep", { pattern: "one\\nthree" })).toBe("a:3:one\na:4:three");
  });

  test("many results come in pages, long lines are cut, and a flood stops early", async () => {
    const names = Array.from({ length: 600 }, (_, index) => `many/${1000 + index}.txt`);
    const files = Object.fromEntries(names.map((name) => [name, "hit\n"]));
    const { ok } = await start({ ...files, "min.js": "wide ".repeat(1e5), flood: "drop\n".repeat(1e5) });
    expect(await ok("list_directory", { path: "many" })).toContain("[1-500 of 600. For more, use offset 500.]");
    expect((await ok("glob", { pattern: "*.txt", offset: 400 })).split("\n")).toEqual(names.slice(400));
    expect(await ok("grep", { pattern: "hit", offset: 599 })).toBe("many/1599.txt:1:hit");
    expect((await ok("grep", { pattern: "wide" })).length).toBeLessThan(500);
    expect(await ok("grep", { pattern: "drop" })).toContain("stopped early");
  });
});
