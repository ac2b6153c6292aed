import { realpathSync, statSync } from "node:fs";
import * as z from "zod";
import { createQueue } from "../../host/base/queue.ts";
import { CHANGES, defineServer, READS, tool } from "../define.ts";
import type { ServerEnvironment, ServerFactory } from "../environment.ts";
import { absolutePath, readOptions } from "../options.ts";
import type { AllowedRoots } from "./allowed-roots.ts";

const USAGE = "filesystem [FOLDER…] [--hide GLOB]…";

const path = z.string().min(1);
const folder = z.string().default(".");
const edit = z.strictObject({ old_text: z.string().min(1), new_text: z.string(), replace_all: z.boolean().optional() });
const skip = z.int().min(0).default(0);

// Listing the tools needs none of the code behind them.
const reading = () => import("./read.ts");
const writing = () => import("./write.ts");
const changing = () => import("./change.ts");
const searching = () => import("./search.ts");

/** It serves the folders in its arguments, and never asks the host for roots. */
export const filesystem: ServerFactory = (host) => {
  const { values, positionals } = readOptions(USAGE, {
    args: host.args,
    options: { hide: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  if (values.hide?.includes("")) throw new Error(`--hide was given an empty glob. Usage: ${USAGE}`);
  const roots = (positionals.length > 0 ? positionals : ["."]).map((name) => findFolder(host, name));
  let created: Promise<AllowedRoots> | undefined;
  async function scope(): Promise<AllowedRoots> {
    created ??= import("./allowed-roots.ts").then(({ createAllowedRoots }) =>
      createAllowedRoots(host, roots, values.hide ?? []),
    );
    (await created).refresh();
    return created;
  }
  // Changes run one at a time. A queue for each file would not order an edit with the move of its folder.
  const enqueue = createQueue();
  function inTurn(signal: AbortSignal, change: () => Promise<string>): Promise<string> {
    return enqueue(() => {
      signal.throwIfAborted();
      return change();
    });
  }

  return defineServer("filesystem", [
    tool("read_file", {
      description:
        "Read a text file or view an image. A result has at most 20 KB; grep finds the line to start at. " +
        "A leading 12→ is the line's number, and not in the file.",
      input: {
        path,
        offset: z.int().min(0).default(1).describe("First line"),
        limit: z.int().min(1).optional().describe("Most lines. Default: all that fit"),
        column: z.int().min(1).default(1).describe("First byte of that line"),
      },
      annotations: READS,
      run: async (args, { signal }) => (await reading()).readFile(await scope(), args, signal),
    }),
    tool("write_file", {
      description: "Create a file, with its folders, or replace all of one. To change a part, use edit_file.",
      input: { path, content: z.string() },
      annotations: { ...CHANGES, idempotentHint: true },
      run: (args, { signal }) => inTurn(signal, async () => (await writing()).writeFile(await scope(), args, signal)),
    }),
    tool("edit_file", {
      description:
        "Replace exact text in a file that you have read. old_text must occur once, unless replace_all is set. " +
        "For several changes give edits instead: they apply in order, all or none.",
      input: {
        path,
        ...edit.partial().shape,
        replace_all: z.boolean().default(false),
        edits: z.array(edit).min(1).max(100).optional(),
      },
      annotations: CHANGES,
      run: (args, { signal }) => inTurn(signal, async () => (await writing()).editFile(await scope(), args, signal)),
    }),
    tool("list_directory", {
      description: "List one folder. Folders end in /. To look deeper, use glob.",
      input: { path: folder, offset: skip },
      annotations: READS,
      run: async (args) => (await import("./list.ts")).listDirectory(await scope(), args),
    }),
    tool("glob", {
      description: "Find files by name, such as *.md (at any depth) or src/**/*.{ts,js}. Skips what git ignores.",
      input: { pattern: z.string().min(1), path: folder, offset: skip },
      annotations: READS,
      run: async (args, { signal }) => (await searching()).glob(host, await scope(), args, signal),
    }),
    tool("grep", {
      description:
        "Search the text of files by regular expression; start it with (?i) to ignore case. " +
        "Gives path:line:text. Skips what git ignores.",
      input: {
        pattern: z.string().min(1),
        path: folder,
        glob: z.string().optional().describe("Only such files: *.ts"),
        context: z.int().min(0).max(50).default(0).describe("Lines around each match"),
        offset: skip,
      },
      annotations: READS,
      run: async (args, { signal }) => (await searching()).grep(host, await scope(), args, signal),
    }),
    tool("move", {
      description: "Move or rename a file or folder. destination is its whole new path, and must not exist.",
      input: { source: path, destination: path },
      annotations: CHANGES,
      run: (args, { signal }) => inTurn(signal, async () => (await changing()).move(await scope(), args)),
    }),
    tool("delete", {
      description: "Delete a file, or a folder with all that is in it.",
      input: { path },
      annotations: { ...CHANGES, idempotentHint: true },
      run: (args, { signal }) => inTurn(signal, async () => (await changing()).remove(await scope(), args)),
    }),
  ]);
};

function findFolder(host: ServerEnvironment, name: string): string {
  const path = absolutePath(host, name);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new Error(`${path} is not a folder. Create it, or mend the server's arguments. Usage: ${USAGE}`);
}
