import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memory } from "../../servers/memory/index.ts";
import { project, ROOT } from "../support/project.ts";
import { connect } from "./connect.ts";

const placeOf = (reply) => /as (\S+), in (.+)$/.exec(reply).slice(1);

test("a note outlasts its session, in its own workspace only, as a file that a person can edit", async () => {
  const place = project();
  const first = await connect(memory, { place });
  const [id, folder] = placeOf(await first.ok("remember", { text: "Use pnpm here." }));
  expect(folder).toContain(join(place.state, "memory/v1/work-"));
  expect(readFileSync(join(folder, `${id}.md`), "utf8")).toBe("Use pnpm here.\n");
  writeFileSync(join(folder, `${id}.md`), "Use yarn here.");

  const later = await connect(memory, { place });
  expect(await later.ok("recall")).toContain("Use yarn here.");
  const elsewhere = await connect(memory, { place: { ...project(), state: place.state } });
  expect(await elsewhere.ok("recall")).toBe("There are no notes yet.");
  await later.ok("forget", { id });
  expect(readdirSync(folder)).toEqual([]);
});

test("recall puts rarer words first, in any script, and a note is not kept twice", async () => {
  const { ok, dir } = await connect(memory, { args: ["notes"] });
  for (const text of [
    "The build is slow.",
    "The deploy key is in the vault.",
    "数据库端口是5433",
    "The build is slow.",
  ]) {
    await ok("remember", { text });
  }
  expect(readdirSync(join(dir, "notes"))).toHaveLength(3);
  expect((await ok("recall", { query: "How are the DEPLOYS done?" })).split("\n")[1]).toBe(
    "The deploy key is in the vault.",
  );
  expect(await ok("recall", { query: "数据库在哪里" })).toMatch(/^\[.*\]\n数据库端口是5433$/);
  expect(await ok("recall", { query: "zebra" })).toContain("No note has those words");
});

test("two sessions that write at once lose nothing, and a long list comes in pages", async () => {
  const place = project();
  const sessions = [await connect(memory, { place }), await connect(memory, { place })];
  const texts = Array.from({ length: 60 }, (_, index) => `A fact with the number ${index}.`);
  await Promise.all(texts.map((text, index) => sessions[index % 2].ok("remember", { text })));
  const pages = [await sessions[0].ok("recall"), await sessions[1].ok("recall", { offset: 50 })];
  expect(pages[0]).toContain("For more, use offset 50.");
  expect(
    pages
      .join("\n")
      .match(/^A fact.*/gm)
      .sort(),
  ).toEqual(texts.sort());
});

test("forget deletes only notes", async () => {
  const { fails, exists } = await connect(memory, { args: ["notes"], files: { "README.md": "x", "notes/a.md": "a" } });
  expect(await fails("forget", { id: "../README" })).toContain("There is no note");
  expect(exists("README.md")).toBe(true);
});

test("notes in the first format still open", async () => {
  const { ok, dir } = await connect(memory, { args: ["notes"] });
  cpSync(join(ROOT, "test/fixtures/memory-v1"), join(dir, "notes"), { recursive: true });
  expect(await ok("recall", { query: "tests" })).toMatch(
    /^\[the-tests-need-make-5f3a9c1e, .*\nThe tests need `make fixtures` first.$/,
  );
});
