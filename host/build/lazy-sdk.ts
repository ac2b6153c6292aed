import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Plugin } from "esbuild";

/** `const NameSchema = …;` at the top of a file or of a function, to the end of its line or of its closing bracket's. */
const DECLARATION =
  /^(\t?)(const \w+Schema(?:\$\d)? = )((?:z\.|\w+Schema(?:\$\d)?\.|wire\w+\()(?:.*|.*\n(?:.*\n)*?\1[)\]}].*));$/gm;

/** Puts off what the MCP SDKs do as they load, and a run mostly has no use for. */
export const lazySdk: Plugin = {
  name: "lazy-sdk",
  setup(bundler) {
    // They build hundreds of zod schemas, of which a run uses a few.
    const preface = `import { lazyObject } from ${JSON.stringify(resolve("host/build/lazy-object.ts"))};`;
    const filter = /@modelcontextprotocol[\\/](core|client|server)[\\/]dist[\\/](schemas|auth|src)-[\w-]+\.mjs$/;
    bundler.onLoad({ filter }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      // zod finds a schema's metadata by its identity, which a stand-in does not have.
      const lazy = source.replace(DECLARATION, (whole, indent: string, start: string, schema: string) =>
        /\.(meta|describe)\(/.test(schema) ? whole : `${indent}${start}/* @__PURE__ */ lazyObject(() => ${schema});`,
      );
      return { contents: preface + lazy };
    });
    // Naming `TransformStream` loads Node's web streams, which only HTTP needs.
    bundler.onLoad({ filter: /eventsource-parser[\\/]dist[\\/]stream\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(
        /^class (\w+) (extends TransformStream \{$.*?^\})$/ms,
        "let Stream; function $1(options) { return new (Stream ??= class $2)(options); }",
      ),
    }));
    // The same goes for `crypto` and a login.
    bundler.onLoad({ filter: /pkce-challenge[\\/]dist[\\/]index\.node\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/^let crypto;\ncrypto =[^;]*;/, ""),
    }));
  },
};
