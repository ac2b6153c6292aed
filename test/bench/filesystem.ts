// Times the filesystem server's tools in a workspace of 100,000 files. Run `npm run build` first.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const CALLS = [
  ["read_file", { path: "p500/f50.ts" }],
  ["list_directory", {}],
  ["glob", { pattern: "**/*" }],
  ["grep", { pattern: "value50050\\b" }],
  ["grep", { pattern: "export" }],
];

const cwd = mkdtempSync(join(tmpdir(), "maitre-bench-"));
const client = new Client({ name: "bench", version: "1" });
try {
  for (let file = 0; file < 100_000; file++) {
    const folder = join(cwd, `p${Math.floor(file / 100)}`);
    if (file % 100 === 0) mkdirSync(folder);
    writeFileSync(join(folder, `f${file % 100}.ts`), `export const value${file} = ${file};\n`);
  }
  const args = [resolve(import.meta.dirname, "../../dist/maitre.cjs"), "server", "filesystem", "--hide", "**/.env"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd }));
  for (const [name, input] of CALLS) {
    const times = [];
    for (let round = 0; round < 3; round++) {
      const start = performance.now();
      const { isError, content } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(content[0].text);
      times.push(performance.now() - start);
    }
    console.log(`${name} ${JSON.stringify(input)}: ${Math.round(times.sort((a, b) => a - b)[1])} ms (median of 3)`);
  }
} finally {
  await client.close();
  rmSync(cwd, { recursive: true });
}
