import { join } from "node:path";
import { decodeText, encodeText } from "../../base/decode.ts";
import { UsageError } from "../../base/errors.ts";
import { git } from "./files/git.ts";
import type { Rollback } from "./rollback.ts";

/** Appends in the file's own encoding and line endings. */
function append(current: Buffer | null, file: string, linesFor: (text: string) => string[]): Buffer | undefined {
  const decoded = decodeText(current ?? Buffer.alloc(0), file);
  const lines = linesFor(decoded.text);
  if (lines.length === 0) return undefined;
  const end = decoded.text.includes("\r\n") ? "\r\n" : "\n";
  const start = /[^\n]$/.test(decoded.text) ? end : "";
  return encodeText({ ...decoded, text: `${decoded.text}${start}${lines.join(end)}${end}` });
}

function quote(value: string): string {
  if (/^[\w.:/@+=-]*$/.test(value)) return value;
  if (!/['\r\n]/.test(value)) return `'${value}'`;
  return `"${value
    .replace(/["\\$]/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replaceAll("\r", "\\r")}"`;
}

/** A `.gitignore` with `.env` in it, or nothing if it is there already. */
export function withDotenvIgnored(current: Buffer | null, file: string): Buffer | undefined {
  return append(current, file, (text) => (/^\/?\.env\*?\s*$/m.test(text) ? [] : [".env"]));
}

/** Adds variables to a folder's `.env`, and that to its `.gitignore`. */
export async function saveSecrets(folder: string, secrets: Map<string, string>, rollback: Rollback): Promise<void> {
  if (secrets.size === 0) return;
  const [dotenv, ignore] = [join(folder, ".env"), join(folder, ".gitignore")];
  if (await git(["ls-files", "--", ".env"], folder).catch(() => "")) {
    const names = [...secrets.keys()].join(", ");
    throw new UsageError(
      `git tracks ${dotenv}, so no secret is put there. Run \`git rm --cached .env\`, or export ${names}.`,
    );
  }
  await rollback.updateFile(ignore, (current) => withDotenvIgnored(current, ignore));
  const lines = [...secrets].map(([name, value]) => `${name}=${quote(value)}`);
  await rollback.updateFile(dotenv, (current) => append(current, dotenv, () => lines), true);
}
