import {
  chmodSync,
  closeSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withLock } from "../../../host/base/file-lock.ts";
import { applyEdit } from "../../../servers/filesystem/edit.ts";
import { filesystem } from "../../../servers/filesystem/index.ts";
import { connect } from "../connect.ts";

const start = (files) => connect(filesystem, { files });
const edited = (text, old_text, new_text, replace_all = false) =>
  applyEdit(Buffer.from(text), { old_text, new_text, replace_all }).content.toString();

test("an edit matches across CRLF, and untouched lines keep their own endings", () => {
  expect(edited("a\r\nb\r\n", "a\nb", "a\nc")).toBe("a\r\nc\r\n");
  expect(edited("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD")).toBe("A\r\nb\nc\r\nD\n");
  expect(edited("a\r\nb", "b", "b\nc\nd")).toBe("a\r\nb\r\nc\r\nd");
  expect(edited("a\nb\n", "a\r\nb", "a\r\nc")).toBe("a\nc\n");
});

test("with either line ending, an edit is a plain replacement", () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom("a", "é", "\n", "$&"), minLength });
  const isPlain = fc.property(
    text(0),
    text(1),
    text(0),
    text(0),
    fc.constantFrom("\n", "\r\n"),
    (head, old, tail, replacement, ending) => {
      fc.pre(old !== replacement);
      const file = `${head}${old}${tail}\n`;
      const expected = file.split(old).join(replacement).replaceAll("\n", ending);
      expect(edited(file.replaceAll("\n", ending), old, replacement, true)).toBe(expected);
    },
  );
  fc.assert(isPlain, { seed: 1, numRuns: 2000 });
});

test("bytes of another encoding are kept, and UTF-8 is not mixed in with them", async () => {
  const { ok, fails, dir } = await start({ old: Buffer.from("x=1\n\xe9", "latin1"), bom: "\ufeffx=1" });
  await ok("edit_file", { path: "old", old_text: "1", new_text: "2" });
  expect(await fails("edit_file", { path: "old", old_text: "2", new_text: "é" })).toContain("not UTF-8");
  expect(readFileSync(join(dir, "old"), "latin1")).toBe("x=2\n\xe9");
  await ok("edit_file", { path: "bom", old_text: "1", new_text: "2" });
  expect(readFileSync(join(dir, "bom"), "utf8")).toBe("\ufeffx=2");
});

test("dollar patterns are inserted as they are", () => {
  expect(edited("a X b", "X", "$& $$ $'")).toBe("a $& $$ $' b");
  expect(edited("X X", "X", "$& $$ $'", true)).toBe("$& $$ $' $& $$ $'");
});

test("edits and writes keep a file's mode", async () => {
  const { ok, write } = await start({});
  for (const mode of [0o755, 0o600]) {
    const path = write(`file-${mode}`, "a");
    chmodSync(path, mode);
    await ok("edit_file", { path, old_text: "a", new_text: "b" });
    await ok("write_file", { path, content: "c" });
    expect(statSync(path).mode & 0o777).toBe(mode);
  }
});

test("edits of one file at once, under two names, all land", async () => {
  const words = Array.from({ length: 20 }, (_, index) => `<${index}>`);
  const { ok, read, dir } = await start({ a: words.join("") });
  symlinkSync("a", join(dir, "link"));
  await Promise.all(
    words.map((old_text, index) => ok("edit_file", { path: index % 2 ? "a" : "link", old_text, new_text: "." })),
  );
  expect(read("a")).toBe(".".repeat(20));
  expect(lstatSync(join(dir, "link")).isSymbolicLink()).toBe(true);
});

test("an edit that matches nothing says what is nearest, and one that matches several says where", async () => {
  const code = "function add(a, b) {\n\treturn a + b;\n}\n\nfunction subtract(a, b) {\n\treturn a - b;\n}\n";
  const { ok, fails, read } = await start({ f: code });
  const edit = (old_text) => fails("edit_file", { path: "f", old_text, new_text: "x" });
  expect(await edit("function subtract(x, b) {\n\treturn x - b;")).toContain(
    "line 5:\nfunction subtract(a, b) {\n\treturn a - b;",
  );
  expect(await edit("    return a + b;")).toContain("line 2, and differs only in whitespace");
  expect(await edit("wholly unlike")).toContain("nor is anything like it");
  expect(await edit("return")).toMatch(/occurs 2 times.*\nline 2: \treturn a \+ b;\nline 6: /);
  expect(() => edited("aaa", "aa", "b")).toThrow("occurs 2 times");
  expect(read("f")).toBe(code);
  expect(await ok("edit_file", { path: "f", old_text: "return", new_text: "yield", replace_all: true })).toBe(
    "Edited f: 2 places, from line 2.",
  );
});

test("a write makes its folders, and replaces a file in one step", async () => {
  const { ok, fails, read, dir } = await start({});
  expect(await ok("write_file", { path: "a/b/c", content: "old" })).toBe("Created a/b/c (3 B).");
  const reader = openSync(join(dir, "a/b/c"));
  expect(await ok("write_file", { path: "a/b/c", content: "newer" })).toBe("Replaced a/b/c (5 B).");
  expect([readFileSync(reader, "utf8"), read("a/b/c")]).toEqual(["old", "newer"]);
  closeSync(reader);
  expect(await fails("write_file", { path: "a/b", content: "" })).toContain("is a folder");
  expect(readdirSync(join(dir, "a/b"))).toEqual(["c"]);
});

test("move overwrites nothing, and delete takes a link but not its target", async () => {
  const { ok, fails, read, exists, dir } = await start({ "from/a": "a", b: "b" });
  expect(await fails("move", { source: "from/a", destination: "b" })).toContain("b exists");
  expect(await fails("move", { source: "from", destination: "from/inner" })).toContain("into itself");
  await ok("move", { source: "from", destination: "new/to" });
  symlinkSync("new", join(dir, "link"));
  await ok("delete", { path: "link/" });
  expect([read("new/to/a"), read("b"), exists("link")]).toEqual(["a", "b", false]);
  await ok("delete", { path: "new" });
  expect(await fails("delete", { path: "new" })).toContain("does not exist");
  expect(await fails("delete", { path: "." })).toContain("must stay");
  expect(readdirSync(dir)).toEqual(["b"]);
});

test("a folder's name is not written as a file, nor a file used as a folder", async () => {
  const { fails } = await start({ a: "", b: "" });
  expect(await fails("write_file", { path: "notes/", content: "" })).toContain("names a folder");
  expect(await fails("write_file", { path: "a/x", content: "" })).toContain("is a file");
  expect(await fails("move", { source: "b", destination: "a/x/y" })).toContain("is a file");
});

test.each(["", "\r\n"])("replace_all takes a line of 12 MB with 1.5 million places (first line %j)", (first) => {
  const line = '{"a":1},'.repeat(1_500_000);
  const expected = first + line.replaceAll("},{", `},${first || "\n"}{`);
  expect(edited(first + line, "},{", "},\n{", true) === expected).toBe(true);
  expect(() => edited(line, "a", "a".repeat(1000), true)).toThrow("grow past 50 MB");
});

test("edits of one file through 40 servers at once are all there", async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `<${index}>`);
  const place = await start({ a: lines.join("\n") });
  const servers = await Promise.all(lines.map(() => connect(filesystem, { place })));
  await Promise.all(servers.map(({ ok }, at) => ok("edit_file", { path: "a", old_text: lines[at], new_text: "done" })));
  expect(place.read("a")).toBe(lines.map(() => "done").join("\n"));
});

test("a file keeps its byte order mark and encoding, and bytes that could not be shown are not written over", async () => {
  const latin = Buffer.from("caf\xe9", "latin1");
  const { ok, fails, dir } = await start({ wide: Buffer.from("\ufeffhé\r\n", "utf16le"), bom: "\ufeffa", latin });
  await ok("edit_file", { path: "wide", old_text: "é", new_text: "ö\nx" });
  expect(readFileSync(join(dir, "wide"), "utf16le")).toBe("\ufeffhö\r\nx\r\n");
  await ok("write_file", { path: "wide", content: "ß" });
  expect(readFileSync(join(dir, "wide"), "utf16le")).toBe("\ufeffß");
  await ok("write_file", { path: "bom", content: "b" });
  expect(readFileSync(join(dir, "bom"), "utf8")).toBe("\ufeffb");
  expect(await fails("write_file", { path: "latin", content: "caf\ufffd!" })).toContain("not UTF-8");
  expect(readFileSync(join(dir, "latin"))).toEqual(latin);
});

test("for another host, the server itself refuses a write after a hand edit", async () => {
  const { ok, fails, write, read } = await connect(filesystem, { files: { a: "one" }, standalone: true });
  await ok("read_file", { path: "a" });
  await ok("edit_file", { path: "a", old_text: "one", new_text: "1" });
  await ok("write_file", { path: "a", content: "two" });
  write("a", "two mine");
  await ok("edit_file", { path: "a", old_text: "two", new_text: "2" });
  expect(await fails("write_file", { path: "a", content: "3" })).toContain("Read it again");
  expect(await fails("delete", { path: "a" })).toContain("Read it again");
  expect(await ok("read_file", { path: "a" })).toBe("2 mine");
  await ok("write_file", { path: "a", content: "3 mine" });
  expect(read("a")).toBe("3 mine");
});

test("a move waits for another maitre that is making its destination, and does not overwrite that", async () => {
  const { ok, fails, read, dir } = await start({ a: "moved" });
  const destination = join(realpathSync(dir), "b");
  let moving;
  await withLock(destination, async () => {
    moving = fails("move", { source: "a", destination: "b" });
    await ok("grep", { pattern: "moved" });
    writeFileSync(destination, "theirs");
  });
  expect([await moving, read("a"), read("b")]).toEqual([expect.stringContaining("b exists"), "moved", "theirs"]);
});

test("on its own, the server makes a file anew that another deleted only once its client has found it missing", async () => {
  const { ok, fails, dir } = await connect(filesystem, { files: { "d/a": "one" }, standalone: true });
  const write = { path: "d/a", content: "two" };
  await ok("read_file", { path: "d/a" });
  rmSync(join(dir, "d/a"));
  expect(await fails("write_file", write)).toContain("was deleted or moved");
  await fails("read_file", { path: "d/a" });
  await ok("write_file", write);
  await ok("delete", { path: "d" });
  await ok("write_file", write);
  await ok("move", { source: "d", destination: "e" });
  expect(await ok("write_file", write)).toContain("Created");
});

test.skipIf(!process.getuid?.())("a folder that cannot be deleted whole is not said to be as it was", async () => {
  const { fails, dir } = await start({ "old/a": "", "old/locked/b": "" });
  chmodSync(`${dir}/old/locked`, 0o500);
  const said = await fails("delete", { path: "old" });
  chmodSync(`${dir}/old/locked`, 0o700);
  expect(said).toMatch(/^old may be deleted in part.*EACCES/);
});

test("a file that is moved to a folder's name does not become a file of that name", async () => {
  const { ok, fails, read, exists } = await start({ "src/a.txt": "a" });
  expect(await fails("move", { source: "src/a.txt", destination: "old/" })).toContain("such as old/a.txt");
  expect([read("src/a.txt"), exists("old")]).toEqual(["a", false]);
  await ok("move", { source: "src/", destination: "lib/" });
  expect(read("lib/a.txt")).toBe("a");
});
