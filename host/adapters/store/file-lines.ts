import { existsSync } from "node:fs";
import { open } from "node:fs/promises";

const CHUNK_BYTES = 256 * 1024;
/** Reading makes garbage so fast that V8 lets the heap grow to four times what is live. Past this, it is held back until the read ends. */
const HUGE_BYTES = 32 * 2 ** 20;

interface Line {
  text: string;
  /** Where in the file the next line begins. */
  end: number;
  /** It has its newline. Only the last may not. */
  whole: boolean;
}

/** A file's lines from a position on. One buffer is used throughout, so memory is that of the longest line. */
export async function* readLines(file: string, from: number): AsyncGenerator<Line> {
  if (!existsSync(file)) return;
  const handle = await open(file);
  let v8: typeof import("node:v8") | undefined;
  try {
    let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let [position, held] = [from, 0];
    for (;;) {
      if (held === buffer.length) buffer = Buffer.concat([buffer], held * 2);
      const { bytesRead } = await handle.read(buffer, held, buffer.length - held, position + held);
      if (bytesRead === 0) break;
      const bytes = buffer.subarray(0, held + bytesRead);
      let start = 0;
      for (let newline = bytes.indexOf(10, held); newline !== -1; newline = bytes.indexOf(10, start)) {
        yield { text: bytes.toString("utf8", start, newline), end: position + newline + 1, whole: true };
        start = newline + 1;
      }
      held = bytes.copy(buffer, 0, start);
      position += start;
      if (v8 || position - from < HUGE_BYTES) continue;
      v8 = await import("node:v8");
      v8.setFlagsFromString("--heap-growing-percent=20");
    }
    if (held > 0) yield { text: buffer.toString("utf8", 0, held), end: position + held, whole: false };
  } finally {
    v8?.setFlagsFromString("--heap-growing-percent=0");
    await handle.close();
  }
}
