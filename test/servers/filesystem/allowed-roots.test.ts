import { mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { filesystem } from "../../../servers/filesystem/index.ts";
import { strictRealPath } from "../../../servers/filesystem/paths.ts";
import { project } from "../../support/project.ts";
import { connect } from "../connect.ts";

function withLinks(files, links) {
  const place = project(files);
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(place.dir, name));
  return place;
}

/** Every way in which a tool takes a path that it reads or writes through. */
const callsOn = (path) => [
  ["read_file", { path }],
  ["write_file", { path, content: "x" }],
  ["edit_file", { path, old_text: "secret", new_text: "x" }],
  ["list_directory", { path }],
  ["glob", { path, pattern: "*" }],
  ["grep", { path, pattern: "." }],
];

describe("the folders", () => {
  test("nothing outside them is reached, by any spelling or link", async () => {
    const files = { "../work-other/a": "secret", mine: "x" };
    const place = withLinks(files, { out: "../work-other", file: "../work-other/a", dangling: "../work-other/new" });
    const { ok, fails, read } = await connect(filesystem, { place });
    for (const path of [
      "../work-other/a",
      `${place.dir}-other/a`,
      "out",
      "out/a",
      "out/new/deep",
      "file",
      "dangling",
    ]) {
      for (const [name, args] of callsOn(path)) expect(await fails(name, args)).toContain("is outside");
    }
    expect(await fails("move", { source: "mine", destination: "out/mine" })).toContain("is outside");
    expect(await fails("move", { source: "out/a", destination: "a" })).toContain("is outside");
    expect(await fails("delete", { path: "out/a" })).toContain("is outside");
    expect(await ok("grep", { pattern: "secret" })).toContain("No matches");
    expect(await ok("glob", { pattern: "../*/*" })).toContain("No files");
    expect([readdirSync(`${place.dir}-other`), read("file")]).toEqual([["a"], "secret"]);
  });

  test("a spelling with two readings is refused, as is a loop", async () => {
    const place = withLinks({ "a/b/c": "", top: "top" }, { link: "a/b", loop: "loop" });
    const { ok, fails, home } = await connect(filesystem, { place });
    expect(await ok("read_file", { path: "a/b/../../top" })).toBe("top");
    expect(await fails("read_file", { path: "link/../top" })).toContain("after a symbolic link");
    expect(await fails("write_file", { path: "~/x", content: "" })).toContain(`Use ${home}/x`);
    expect(await fails("read_file", { path: "loop" })).toContain("loop of symbolic links");
  });

  test("a folder given as a link serves both of its names, and new files", async () => {
    const place = withLinks({ "real/a": "a", beside: "a" }, { link: "real" });
    const { ok, fails, read } = await connect(filesystem, { place, args: ["link"] });
    for (const path of ["link/a", "real/a"]) expect(await ok("read_file", { path })).toBe("a");
    await ok("write_file", { path: "link/new/b", content: "b" });
    expect(read("real/new/b")).toBe("b");
    expect(await fails("read_file", { path: "beside" })).toContain(join(place.dir, "real"));
    expect(await ok("grep", { pattern: "a" })).toBe("real/a:1:a");
  });

  test("the host's roots do not replace the folders in the arguments", async () => {
    const options = { args: ["a"], files: { "a/x": "a", "b/x": "b" }, capabilities: { roots: { listChanged: true } } };
    const { ok, fails, client, dir } = await connect(filesystem, options);
    client.setRequestHandler("roots/list", () => ({ roots: [{ uri: `file://${dir}/b` }] }));
    await client.sendRootsListChanged();
    expect(await ok("read_file", { path: "a/x" })).toBe("a");
    expect(await fails("read_file", { path: "b/x" })).toContain("is outside");
  });

  test("links resolve as the system resolves them", () => {
    const { dir } = project();
    const name = fc.constantFrom("d", "e", "x", "y", "..");
    const way = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
    let [round, compared] = [0, 0];
    const agrees = fc.property(way, way, fc.constantFrom("x", "x/y", "d/y", "d/y/e", "x/e"), (x, y, path) => {
      const base = join(dir, `${round++}`, "a/b/c");
      mkdirSync(join(base, "d/e"), { recursive: true });
      symlinkSync(x, join(base, "x"));
      symlinkSync(y, join(base, "d/y"));
      let expected: string;
      try {
        expected = realpathSync.native(join(base, path));
      } catch {
        return;
      }
      compared++;
      expect(strictRealPath(join(base, path))).toBe(expected);
    });
    fc.assert(agrees, { seed: 1, numRuns: 300 });
    expect(compared).toBeGreaterThan(15);
  });
});

describe("--hide", () => {
  const FILES = {
    ".env": "secret",
    "app/.env": "secret",
    "app/main": "open",
    "keys/deep/id": "secret",
    "a.pem": "secret",
  };
  const args = [".", "--hide", "**/.env", "--hide", "keys/**", "--hide=*.pem"];

  test("a hidden path is refused by every tool, through links and in any letter case", async () => {
    const place = withLinks(FILES, { alias: ".env", door: "keys/deep" });
    const { fails, read } = await connect(filesystem, { place, args });
    for (const path of [
      ".env",
      "app/../.env",
      "app/.ENV",
      "new/.env",
      "keys",
      "KEYS/deep/id",
      "alias",
      "door/id",
      "x/b.pem",
    ]) {
      for (const [name, input] of callsOn(path))
        expect(await fails(name, input), `${name} ${path}`).toContain("is hidden");
    }
    expect(await fails("move", { source: ".env", destination: "plain" })).toContain("is hidden");
    expect(await fails("move", { source: "app/main", destination: "keys/main" })).toContain("is hidden");
    expect(await fails("delete", { path: "door/id" })).toContain("is hidden");
    expect([read(".env"), read("keys/deep/id")]).toEqual(["secret", "secret"]);
  });

  test("lists and searches leave hidden files out, even when asked for them", async () => {
    const odd = { "keys/two\nlines": "secret", "two\nlines/.env": "secret" };
    const { ok } = await connect(filesystem, { files: { ...FILES, ...odd }, args });
    expect(await ok("list_directory", { path: "app" })).toBe("main");
    expect(await ok("glob", { pattern: "**" })).toBe("app/main");
    expect(await ok("grep", { pattern: "e", context: 2 })).toBe("app/main:1:open");
    for (const glob of [".env", "*.pem", "keys/**"])
      expect(await ok("grep", { pattern: ".", glob })).toContain("No matches");
  });

  test("a folder that holds a hidden file is not moved or deleted, and none is moved onto one", async () => {
    const files = { "conf/prod/key": "secret", "draft/key": "mine" };
    const { ok, fails, read } = await connect(filesystem, { files, args: ["--hide", "conf/*/key"] });
    expect(await fails("move", { source: "conf", destination: "elsewhere" })).toContain("hidden");
    expect(await fails("delete", { path: "conf" })).toContain("hidden");
    expect(await fails("move", { source: "draft", destination: "conf/test" })).toContain("hidden");
    await ok("move", { source: "draft", destination: "final" });
    expect(read("conf/prod/key")).toBe("secret");
  });

  test("where the hidden name is a link, its target is hidden too", async () => {
    const place = withLinks({ "store/prod": "secret", "vault/id": "secret" }, { ".env": "store/prod", keys: "vault" });
    const { ok, fails } = await connect(filesystem, { place, args });
    for (const path of [".env", "store/prod", "vault/id"])
      expect(await fails("read_file", { path })).toContain("is hidden");
    expect(await ok("grep", { pattern: "secret" })).toContain("No matches");
  });

  test("taking away the link that a glob names does not uncover its target", async () => {
    const place = withLinks({ "real/key": "secret" }, { conf: "real" });
    const { ok, fails } = await connect(filesystem, { place, args: ["--hide", "conf/key"] });
    await ok("delete", { path: "conf" });
    expect(await fails("read_file", { path: "real/key" })).toContain("is hidden");
  });

  test.each([
    ["private/", "a/private/x"],
    ["./a/private", "a/private/x"],
    ["/a/private", "a/private/x"],
    ["diary.md, private", "a/private/x"],
    ["one,two", "one,two"],
    ["~/.ssh", "../home/.ssh/id"],
    ["~/.s*/id", "../home/.ssh/id"],
    ["{a,b}/*.{key,crt}", "b/x.crt"],
    ["**/private/**", "a/private/b/x"],
    ["app/[id]/key (2)", "app/[id]/key (2)"],
    ["caf\u00e9", "cafe\u0301"],
  ])("%s hides %s and no other file", async (glob, path) => {
    const { ok, fails } = await connect(filesystem, {
      files: { [path]: "secret", "a/open": "open" },
      args: [".", "~", "--hide", glob],
    });
    expect(await fails("read_file", { path })).toContain("is hidden");
    expect(await ok("grep", { pattern: "e", path: ".." })).toBe("a/open:1:open");
  });
});
