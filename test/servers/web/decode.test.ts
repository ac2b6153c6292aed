import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../../../servers/web/decode.ts";
import { anyText, holds, soup } from "../../support/fuzz.ts";

const label = soup("utf-8", "utf-16", "le", "latin1", "gbk", "replacement", "x-user-defined", "iso-2022-kr", '"', " ");

test("any bytes are decoded, whatever their header and their own declaration say", async () => {
  await holds(fc.tuple(label, label, fc.uint8Array()), ([header, declared, bytes]) => {
    const page = Buffer.concat([Buffer.from(`<meta charset=${declared}>`), bytes]);
    expect(decode(page, `text/html; charset=${header}`, true)).not.toBe("");
  });
});

test("a byte order mark outranks any header", async () => {
  await holds(fc.tuple(label, anyText, fc.constantFrom("utf8", "utf16le")), ([header, text, encoding]) => {
    expect(decode(Buffer.from(`\ufeff${text}`, encoding), `text/html; charset=${header}`, true)).toBe(text);
  });
});
