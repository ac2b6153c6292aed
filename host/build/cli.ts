import { chmod, mkdir, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { type BuildOptions, build, type Metafile, transform } from "esbuild";

/** Each of these is one file with all that it imports and an earlier one does not, which saves a run 200 reads. */
const PACKED = ["host/drivers/cli/main.ts", "host/drivers/cli/commands/run.ts"];

/**
 * V8's code cache takes scripts and esbuild splits only modules, so the CLI is split first and converted after.
 * Each chunk becomes a function, which the launcher calls, and each file is a map of such functions.
 */
export async function buildCli(common: BuildOptions): Promise<void> {
  const { outputFiles, metafile } = await build({
    ...common,
    // Line breaks stay until the conversion, which finds a chunk's declarations at the start of a line.
    minify: false,
    minifyIdentifiers: true,
    minifySyntax: true,
    entryPoints: { main: "host/drivers/cli/main.ts" },
    outdir: "dist/cli",
    chunkNames: "[hash]",
    format: "esm",
    splitting: true,
    write: false,
    metafile: true,
  });
  const packs = choosePacks(metafile);
  const files = new Map<string, Promise<string>[]>();
  for (const { path, text } of outputFiles) {
    const name = nameOf(path);
    const file = packs[name] ?? name;
    files.set(file, [...(files.get(file) ?? []), toFunction(text, common).then((code) => `"${name}":${code}`)]);
  }
  await mkdir("dist/cli", { recursive: true });
  for (const [file, chunks] of files) await writeFile(`dist/cli/${file}`, `({${(await Promise.all(chunks)).join()}})`);

  const define = { PACKS: JSON.stringify(packs) };
  await build({ ...common, entryPoints: ["host/build/launcher/main.ts"], outfile: "dist/maitre.cjs", define });
  await chmod("dist/maitre.cjs", 0o755);
}

/** A chunk as others import it. */
const nameOf = (path: string) => `./${basename(path)}`;

/** The file of each chunk that is in another's. */
function choosePacks({ outputs }: Metafile): Record<string, string> {
  const packs: Record<string, string> = {};
  for (const source of PACKED) {
    const entry = Object.keys(outputs).find((path) => outputs[path]?.entryPoint === source);
    if (!entry) throw new Error(`${source} is not the start of a chunk.`);
    const reached = new Set([entry]);
    for (const path of reached) {
      packs[nameOf(path)] ??= nameOf(entry);
      for (const next of outputs[path]?.imports ?? [])
        if (next.kind === "import-statement" && !next.external) reached.add(next.path);
    }
  }
  return packs;
}

async function toFunction(chunk: string, { target }: BuildOptions): Promise<string> {
  const { code } = await transform(withPlainExports(chunk), {
    format: "cjs",
    minify: true,
    target,
    supported: { "dynamic-import": false },
    banner: '(function(module,require,__url){"use strict";',
    footer: "})",
    define: { "import.meta.url": "__url" },
  });
  return toAscii(code);
}

/** esbuild leaves regular expressions unescaped, and one wide character doubles the memory of a whole file. */
function toAscii(code: string): string {
  return code.replace(/String\.raw`(?:\\.|[^\\`])*`|[\u0080-\uffff]/g, (found) =>
    found.length > 1 ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * esbuild would give each of a hundred chunks its own copy of the helpers that convert exports, and would reach every
 * export through a getter. A declared function never changes, so it needs none.
 */
function withPlainExports(chunk: string): string {
  const functions = new Set([...chunk.matchAll(/^(?:async )?function\*? ([\w$]+)\(/gm)].map(([, name]) => name));
  return chunk.replace(/(?<=\n)export \{\n([\w$,\s]*)\};(?=\n(?:\/\*|$))/, (_, list: string) => {
    const names = list.split(",").map((item) => item.trim().split(" as "));
    const members = names.map(([local, exported = local]) =>
      functions.has(local) ? `${exported}:${local}` : `get ${exported}(){return ${local}}`,
    );
    return `module.exports={__esModule:true,${members}};`;
  });
}
