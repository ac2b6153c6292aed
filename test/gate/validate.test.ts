import { expect, test } from "vitest";
import { validateArguments } from "../../host/gate/validate.ts";
import { typedOutput } from "../../host/runtime/typed-output.ts";

const SLOW = "^([a-zA-Z0-9]+[-_ ]?)*$";
const TITLE = "Quarterly revenue report for the northern region.";
const object = (properties, more = {}) => ({ type: "object", properties, ...more });

test.each([
  [{ type: "string", pattern: SLOW }, TITLE],
  [{ type: "string", pattern: "^\\w+$" }, "Köln"],
  [{ type: "string", format: "uri" }, "https://wiki.example/Köln"],
  [{ items: { anyOf: [{ type: "null" }, { type: "string", format: "email" }] } }, ["info@köln.example"]],
  [{ oneOf: [{ format: "date" }, { format: "date-time" }] }, "2026-01-02"],
  [{ not: { pattern: "^x" } }, "a"],
  [{ patternProperties: { [SLOW]: { type: "string" } } }, { [TITLE]: "a" }],
])("under %j, the argument %j is sent", async (schema, value) => {
  expect(await validateArguments(object({ value: schema }), { value })).toEqual({ value });
});

test("what is beside a pattern is checked, as is an argument that is called pattern", async () => {
  const schema = object({ title: { pattern: SLOW, maxLength: 5 }, pattern: { type: "string" } });
  expect(await validateArguments(schema, { title: TITLE, pattern: 1 })).toMatch(/title: .*too long.*pattern: The type/);
});

test("a required argument's default is filled in, at any depth, and an optional one's is not", async () => {
  const page = object({ size: { type: "integer", default: 20 }, sort: { default: "up" } }, { required: ["size"] });
  const schema = object(
    { mode: { type: "string", default: "fast" }, pages: { items: page }, next: { anyOf: [page, { type: "null" }] } },
    { required: ["mode", "pages"] },
  );
  expect(await validateArguments(schema, { pages: [{}, { size: null }, { size: 0 }], next: {} })).toEqual({
    mode: "fast",
    pages: [{ size: 20 }, { size: 20 }, { size: 0 }],
    next: { size: 20 },
  });
  expect(await validateArguments(schema, {})).toContain('required property "pages"');
});

test("a typed answer, which no server checks, is held to its patterns and formats, within a time limit", async () => {
  const { read } = await typedOutput(
    object({ title: { pattern: SLOW }, url: { format: "uri" }, day: { format: "date" } }),
  );
  const good = { title: "Report", url: "https://wiki.example/Köln", day: "2026-01-02" };
  expect(await read(JSON.stringify(good))).toEqual({ value: good });
  expect((await read('{"title": "?", "day": "Monday"}')).fault).toMatch(/title: .*pattern.*day: .*format/);
  expect(await read(JSON.stringify({ title: TITLE }))).toEqual({ fault: "it takes more than 1s to check" });
});

test("a small schema whose references multiply the work is held to the time limit too", async () => {
  const twice = [0, 1].map(() => ({ items: { $ref: "#" } }));
  const { read } = await typedOutput({ allOf: twice });
  expect(await read(`${"[".repeat(40)}${"]".repeat(40)}`)).toEqual({ fault: "it takes more than 1s to check" });
});
