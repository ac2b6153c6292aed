const BOMS = { "utf-8": /^efbbbf/, "utf-16le": /^fffe/, "utf-16be": /^feff/ };

/** Windows-1252 from 0x80 to 0x9f. Some releases of Node decode it as Latin-1, which has control codes there. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Decodes as a browser does: by the byte order mark, else the header, else what the document declares, else by trying. */
export function decode(bytes: Buffer, contentType: string, isMarkup: boolean): string {
  const start = bytes.toString("hex", 0, 3);
  const declared = /<(?:meta|\?xml)\s[^>]*?(?:charset|encoding)\s*=\s*["']?([\w:.-]+)/i.exec(
    isMarkup ? bytes.toString("latin1", 0, 4096) : "",
  )?.[1];
  const labels = [
    Object.entries(BOMS).find(([, mark]) => mark.test(start))?.[0],
    /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared?.replace(/^utf-16.*/i, "utf-8"),
  ];
  const encoding = labels.map(encodingOf).find(Boolean) ?? (looksLikeUtf8(bytes) ? "utf-8" : "windows-1252");
  if (encoding !== "windows-1252") return new TextDecoder(encoding).decode(bytes);
  return bytes.toString("latin1").replace(/[\x80-\x9f]/g, (code) => WINDOWS_1252.charAt(code.charCodeAt(0) - 0x80));
}

function encodingOf(label: string | undefined): string | undefined {
  try {
    return label && new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** The body may have been cut inside a character, which `stream` forgives. */
function looksLikeUtf8(bytes: Buffer): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
    return true;
  } catch {
    return false;
  }
}
