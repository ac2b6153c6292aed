import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chooseBuilds } from "../../../../host/adapters/models/local/builds.ts";
import pinned from "../../../../host/adapters/models/local/engine-lock.json" with { type: "json" };
import { installEngine } from "../../../../host/adapters/models/local/install.ts";
import { serve } from "../../../support/fake-hub.ts";
import { tempFolder } from "../../../support/project.ts";
import { testContext } from "./context.ts";

const BUILDS = { "@node-llama-cpp/cpu": "1.0.0", "@node-llama-cpp/gpu": "1.0.0" };

/** A registry with a small engine, whose install script fails if it is run, and the lock file for it. */
async function startRegistry() {
  const folder = tempFolder();
  const manifests = [
    { name: "node-llama-cpp", optionalDependencies: BUILDS, scripts: { postinstall: "exit 1" } },
    ...Object.keys(BUILDS).map((name) => ({ name })),
  ];
  const packages = { "": { dependencies: { "node-llama-cpp": "1.0.0" } } };
  const tarballs = {};
  for (const { name, ...rest } of manifests) {
    mkdirSync(join(folder, name), { recursive: true });
    writeFileSync(join(folder, name, "package.json"), JSON.stringify({ name, version: "1.0.0", ...rest }));
  }
  const env = { PATH: process.env.PATH, HOME: folder };
  const args = ["pack", "--json", "--no-update-notifier", ...manifests.map(({ name }) => `./${name}`)];
  for (const { name, filename } of JSON.parse(execFileSync("npm", args, { cwd: folder, env }))) {
    tarballs[name] = readFileSync(join(folder, filename));
    const integrity = `sha512-${createHash("sha512").update(tarballs[name]).digest("base64")}`;
    const role = name in BUILDS ? { optional: true } : { optionalDependencies: BUILDS, hasInstallScript: true };
    packages[`node_modules/${name}`] = { version: "1.0.0", integrity, ...role };
  }
  const registry = await serve(({ url }, response) => {
    const [name, file] = decodeURIComponent(url.slice(1)).split("/-/");
    const version = { name, version: "1.0.0", dist: { tarball: `${registry.url}/${name}/-/a.tgz` } };
    response.end(file ? tarballs[name] : JSON.stringify({ name, versions: { "1.0.0": version } }));
  });
  onTestFinished(registry.close);
  return { ...registry, tarballs, lock: { packages } };
}

test("the engine is installed once, with one build, and only as it was pinned", { timeout: 60_000 }, async () => {
  const { url, close, lock, tarballs } = await startRegistry();
  const context = testContext({ npm_config_registry: url, npm_config_fetch_retries: "0" });
  const good = tarballs["@node-llama-cpp/cpu"];
  tarballs["@node-llama-cpp/cpu"] = tarballs["@node-llama-cpp/gpu"];
  await expect(installEngine(lock, ["cpu"], context)).rejects.toThrow(/could not install the engine[\s\S]*EINTEGRITY/);

  tarballs["@node-llama-cpp/cpu"] = good;
  const folder = await installEngine(lock, ["cpu"], context);
  expect(readdirSync(join(folder, "node_modules/@node-llama-cpp"))).toEqual(["cpu"]);
  expect(context.told("notice")[1]).toMatch(/node-llama-cpp 1.0.0 for cpu \(about [\d.]+ MB\)/);
  close();
  expect(await installEngine(lock, ["cpu"], context)).toBe(folder);
  expect(context.told("notice")).toHaveLength(2);
});

test("without npm, it says so", async () => {
  const context = testContext({ PATH: tempFolder() });
  await expect(installEngine(pinned, ["linux-x64"], context)).rejects.toThrow("takes npm. Put it on the PATH");
});

test.each([
  ["linux", "x64", false, ["linux-x64"]],
  ["linux", "x64", true, ["linux-x64", "linux-x64-vulkan"]],
  ["linux", "arm64", true, ["linux-arm64"]],
  ["win32", "x64", true, ["win-x64", "win-x64-vulkan"]],
  ["darwin", "arm64", false, ["mac-arm64-metal"]],
  ["darwin", "x64", true, ["mac-x64"]],
])("%s on %s (GPU: %s) gets pinned builds of its own", (platform, arch, hasGpu, builds) => {
  expect(chooseBuilds(platform, arch, hasGpu)).toEqual(builds);
  for (const build of builds)
    expect(pinned.packages[`node_modules/@node-llama-cpp/${build}`].integrity).toMatch(/^sha512-/);
});
