import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder } from "../../../../config/paths.ts";
import { withoutModelKeys } from "../../../../config/secrets.ts";
import { tail } from "../../../base/clip.ts";
import { codeOf } from "../../../base/errors.ts";
import { withLock } from "../../../base/file-lock.ts";
import { formatBytes } from "../../../base/units.ts";
import type { Context } from "./context.ts";
import { requireDisk } from "./requirements.ts";

const ENGINE = "node_modules/node-llama-cpp";
const BUILD = "@node-llama-cpp/";
/** On disk, for Linux on x64. */
const BYTES = { cpu: 85e6, vulkan: 85e6 };

/** npm's lock file. */
interface Lock {
  packages: Record<
    string,
    { version?: string; optional?: boolean; dependencies?: object; optionalDependencies?: object }
  >;
}

/** The folder with the engine and the given builds of it. npm fetches them once, checked against the lock's hashes. */
export async function installEngine(lock: Lock, builds: string[], context: Context): Promise<string> {
  const version = lock.packages[ENGINE]?.version;
  const packages = narrowLock(lock, builds);
  const text = JSON.stringify({ lockfileVersion: 3, packages });
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 8);
  const folder = join(cacheFolder(context.env), "engines", `${version}-${digest}`);
  const finished = join(folder, "installed");

  async function install(): Promise<void> {
    if (existsSync(finished)) return;
    const bytes = BYTES.cpu + (builds.length > 1 ? BYTES.vulkan : 0);
    await mkdir(folder, { recursive: true });
    await requireDisk(bytes, folder, "XDG_CACHE_HOME");
    const what = `node-llama-cpp ${version} for ${builds.at(-1)} (about ${formatBytes(bytes)})`;
    context.listen({ type: "notice", text: `Installing the engine, ${what}, with npm into ${folder}.` });
    await writeFile(join(folder, "package.json"), JSON.stringify(packages[""]));
    await writeFile(join(folder, "package-lock.json"), text);
    await runNpm(folder, context);
    await writeFile(finished, "");
  }
  const onLongWait = () =>
    context.listen({ type: "notice", text: "Another maitre is installing the engine. Waiting for it to end." });
  if (!existsSync(finished)) await withLock(folder, install, context.signal, onLongWait);
  return folder;
}

/** The engine lists every build as optional, and npm would take all that fit the system. These become required instead. */
function narrowLock(lock: Lock, builds: string[]): Lock["packages"] {
  const packages = Object.fromEntries(Object.entries(lock.packages).filter(([path]) => !path.includes(BUILD)));
  const dependencies: Record<string, string | undefined> = { ...packages[""]?.dependencies };
  for (const name of builds.map((build) => BUILD + build)) {
    const entry = lock.packages[`node_modules/${name}`];
    packages[`node_modules/${name}`] = { ...entry, optional: undefined };
    dependencies[name] = entry?.version;
  }
  return { ...packages, "": { dependencies }, [ENGINE]: { ...packages[ENGINE], optionalDependencies: undefined } };
}

async function runNpm(folder: string, { spawn, env, listen, signal }: Context): Promise<void> {
  const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
  const { child, end } = spawn("npm", ["ci", ...flags, "--loglevel=error"], {
    cwd: folder,
    env: withoutModelKeys(env),
  });
  let said = "";
  child.stdout.resume();
  child.stderr.setEncoding("utf8").on("data", (more) => (said = tail(said + more, 1500)));
  listen({ type: "loading", text: "Installing the engine" });
  try {
    const [code] = await once(child, "close", { signal });
    if (code !== 0)
      throw new Error(
        `npm could not install the engine. Check the network and \`npm config get registry\`.\n${said.trim()}`,
      );
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? new Error("Installing the engine takes npm. Put it on the PATH.") : error;
  } finally {
    await end();
  }
}
