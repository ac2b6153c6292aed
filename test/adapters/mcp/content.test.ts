import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { messagesIn } from "../../../host/adapters/mcp/connect/lenient/messages.ts";
import { inspectImage } from "../../../host/adapters/mcp/content/images.ts";
import { toToolResult } from "../../../host/adapters/mcp/content/result.ts";
import { lineSplitter } from "../../../host/base/lines.ts";
import { textOf } from "../../../host/core/content.ts";
import { tempFolder } from "../../support/project.ts";

const bytes = (base64) => Buffer.from(base64, "base64");
const PNG = bytes("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==");
const IMAGES = {
  png: PNG,
  gif: bytes("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"),
  webp: bytes("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="),
  jpeg: bytes(
    "/9j/4AAQSkZJRgABAQEASABIAAD/2wBDAP//////////////////////////////////////////////////////////////////////////////////////wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAA//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AN//Z",
  ),
};
const SEED = { seed: 1, numRuns: 300 };

async function convert(raw, type = "stdio", stateFolder = tempFolder()) {
  const result = await toToolResult(raw, { server: { transport: { type } }, config: { stateFolder } });
  return { ...result, text: textOf(result.content) };
}
const text = (value) => ({ type: "text", text: value });
const image = (data, mimeType = "image/png") => ({ type: "image", mimeType, data: data.toString("base64") });

test.each(Object.entries(IMAGES))("a %s is passed under its real type, unless it is cut short", async (type, data) => {
  expect((await convert({ content: [image(data, "image/bmp")] })).content).toEqual([
    { type: "image", mediaType: `image/${type}`, data: data.toString("base64") },
  ]);
  expect(inspectImage(data.subarray(0, -10))).toEqual({ problem: expect.stringContaining("cut short") });
});

test("an image that no model can be shown becomes a note, and its bytes are saved", async () => {
  const wide = Buffer.from(PNG);
  for (const at of [16, 20]) wide.writeUInt32BE(8001, at);
  const cases = [
    [Buffer.from("<svg/>"), "not a PNG"],
    [Buffer.concat([PNG, Buffer.alloc(25_000_000)]), "over 20 MB"],
    [wide, "8001x8001 it is over 64 million pixels"],
  ];
  for (const [data, problem] of cases) {
    const result = await convert({ content: [image(data)] });
    expect(result.content).toEqual([text(expect.stringContaining(problem))]);
    expect(readFileSync(/saved as (.*)]/.exec(result.text)[1]).equals(data)).toBe(true);
  }
  const { content } = await convert({ content: Array(21).fill(image(PNG)) });
  expect(content.at(-1).text).toContain("too many images");
});

test.each([{ content: [text("")] }, { content: [text(" \n")] }, { content: [] }, {}])(
  "%j gets a placeholder",
  async (raw) => {
    expect((await convert(raw)).content).toEqual([text("(The tool gave no output.)")]);
  },
);

test("structured content is shown unless the text already says it", async () => {
  const structuredContent = { n: 42, city: "Zürich\n" };
  const shown = async (content, type?) => (await convert({ content, structuredContent }, type)).text;
  const json = JSON.stringify(structuredContent);
  expect(await convert({ content: [], structuredContent })).toMatchObject({
    text: json,
    structured: structuredContent,
  });
  for (const same of ['{ "n": 42, "city": "Z\\u00fcrich\\n" }', "42 in Zürich\n"])
    expect(await shown([text(same)])).toBe(same);
  expect(await shown([text("Found one.")])).toBe(`Found one.\n${json}`);
  expect(await shown([text("Found one.")], "builtin")).toBe("Found one.");
  expect((await convert({ content: [image(PNG)], structuredContent: { content: [image(PNG)] } })).content).toHaveLength(
    1,
  );
});

test("resources, links, audio and unknown blocks all reach the model", async () => {
  const { content } = await convert({
    content: [
      { type: "resource", resource: { uri: "a://text", mimeType: "text/plain", text: "inline" } },
      { type: "resource", resource: { uri: "a://blob", blob: btoa("decoded") } },
      { type: "resource", resource: { uri: "a://logo", blob: PNG.toString("base64") } },
      { type: "resource_link", uri: "a://link", name: "Report", mimeType: "text/csv" },
      { type: "audio", mimeType: "audio/wav", data: "AAAA" },
      { type: "hologram", depth: 3 },
    ],
  });
  expect(content.map((part) => part.text ?? part.mediaType)).toEqual([
    "[Resource a://text (text/plain)]\ninline",
    "[Resource a://blob]\ndecoded",
    "image/png",
    "[Link to the resource a://link (Report; text/csv)]",
    expect.stringMatching(/^\[Audio \(audio\/wav, 3 bytes\) is not shown. It is saved as .*\.wav]$/),
    expect.stringMatching(/unknown type, "hologram".*"depth":3/s),
  ]);
});

test("only a bundled server can have a result kept through compaction", async () => {
  const raw = { content: [text("plan")], _meta: { "maitre/keep": "plan" } };
  expect([(await convert(raw, "builtin")).keep, (await convert(raw)).keep]).toEqual(["plan", undefined]);
});

test("any result becomes parts that a model takes", async () => {
  const type = fc.constantFrom("text", "image", "resource", "resource_link", "other");
  const fields = ["text", "data", "mimeType", "uri", "resource"].map((key) => [key, fc.jsonValue()]);
  const block = fc.oneof(fc.jsonValue(), fc.record({ type, ...Object.fromEntries(fields) }, { requiredKeys: [] }));
  const raw = fc.record({ content: fc.oneof(fc.array(block), fc.jsonValue()), structuredContent: fc.jsonValue() });
  const folder = tempFolder();
  const property = fc.asyncProperty(raw, async (value) => {
    const { content } = await convert(JSON.parse(JSON.stringify(value)), "stdio", folder);
    expect(content.length > 0 && content.every((part) => part.text.trim() !== "" && part.text.isWellFormed())).toBe(
      true,
    );
  });
  await fc.assert(property, { ...SEED, numRuns: 100 });
});

test("a damaged image never throws", () => {
  const property = fc.property(
    fc.constantFrom(...Object.values(IMAGES)),
    fc.nat(40),
    fc.uint8Array(),
    (data, at, rest) => {
      expect(Object.keys(inspectImage(Buffer.concat([data.subarray(0, at), rest])))).toHaveLength(1);
    },
  );
  fc.assert(property, SEED);
});

test("lines are the same however they are chunked, and one over the limit is refused", () => {
  const line = fc.string({ unit: "grapheme" }).filter((value) => !value.includes("\n"));
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const [whole, split, seen] = [Buffer.from(lines.map((value) => `${value}\n`).join("")), lineSplitter(1000), []];
    for (let at = 0; at < whole.length; at += size) seen.push(...split(whole.subarray(at, at + size)));
    expect(seen.map(String)).toEqual(lines);
  });
  fc.assert(property, SEED);
  const split = lineSplitter(4);
  expect(["abcd\nab", "cde"].map((chunk) => split(Buffer.from(chunk))?.map(String))).toEqual([["abcd"], undefined]);
});

test("any line gives well-formed messages or none, and a logged request is noise", () => {
  const fields = ["jsonrpc", "id", "method", "params", "result", "error"].map((key) => [key, fc.jsonValue()]);
  const property = fc.property(
    fc.string(),
    fc.record(Object.fromEntries(fields), { requiredKeys: [] }),
    (noise, value) => {
      for (const message of [...messagesIn(JSON.stringify(value)), ...messagesIn(noise + JSON.stringify(value))]) {
        expect(["method", "result", "error"].filter((key) => key in message)).toHaveLength(1);
      }
    },
  );
  fc.assert(property, SEED);
  expect(messagesIn('got: {"jsonrpc":"2.0","id":1,"method":"tools/list"}')).toEqual([]);
});

test("a result that ignores the protocol's form is passed on as JSON", async () => {
  expect(await convert({ value: 42, is_error: true })).toMatchObject({
    content: [text('{"value":42}')],
    isError: true,
  });
});

test("an error loses its colour codes, and any other result keeps them", async () => {
  const coloured = "\x1b[2mwaiting\x1b[22m for a[0]";
  expect((await convert({ content: [text(coloured)], isError: true })).text).toBe("waiting for a[0]");
  expect((await convert({ content: [text(coloured)] })).text).toBe(coloured);
});
