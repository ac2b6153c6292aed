import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetchModel } from "../../../../host/adapters/models/local/hub.ts";
import { requireDisk } from "../../../../host/adapters/models/local/requirements.ts";
import { COMMIT, serve, startFakeHub } from "../../../support/fake-hub.ts";
import { tempFolder } from "../../../support/project.ts";
import { testContext } from "./context.ts";

const REPO = "acme/Tiny-GGUF";
const SIZE = 300_000;

async function hubWith(names = ["Tiny-Q4_K_M.gguf"], options = {}, env = {}) {
  const folder = tempFolder();
  const files = Object.fromEntries(names.map((name) => [name, join(folder, basename(name))]));
  for (const file of Object.values(files)) writeFileSync(file, randomBytes(SIZE));
  const hub = await startFakeHub(REPO, files, options);
  onTestFinished(hub.close);
  const context = testContext({ HF_ENDPOINT: hub.url, ...env });
  const isWhole = (path) => readFileSync(path).equals(readFileSync(join(folder, basename(path))));
  const ranges = () => hub.requests.filter(({ to }) => to === "store").map(({ headers }) => headers.range);
  return { hub, files, context, isWhole, ranges };
}

test("the first use says what it downloads and shows progress, and the next needs no network", async () => {
  const { hub, context, isWhole } = await hubWith(["Tiny-Q2_K.gguf", "Tiny-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf"]);
  const path = await fetchModel(REPO, context);
  const cache = join(context.env.HOME, ".cache/huggingface/hub");
  expect(path).toBe(join(cache, "models--acme--Tiny-GGUF/snapshots", COMMIT, "Tiny-Q4_K_M.gguf"));
  expect(isWhole(path)).toBe(true);
  expect(context.told("notice")).toEqual([`Downloading ${REPO}:Q4_K_M (300.0 KB) from ${hub.url} into ${cache}.`]);
  expect(context.told("loading")).toContain("Tiny-Q4_K_M.gguf: 100% of 300.0 KB");
  hub.close();
  expect(await fetchModel(REPO, context)).toBe(path);
  await expect(fetchModel(`${REPO}:Q2_K`, context)).rejects.toThrow("The first use needs the network");
});

test("a quantisation is matched whole and in any case, with all its shards", async () => {
  const shards = ["big/Tiny-Q8_0-00001-of-00002.gguf", "big/Tiny-Q8_0-00002-of-00002.gguf"];
  const { context, isWhole } = await hubWith(["Tiny-BF16.gguf", "tiny.f16.gguf", ...shards]);
  expect(basename(await fetchModel(`${REPO}:F16`, context))).toBe("tiny.f16.gguf");
  const first = await fetchModel(`${REPO}:q8_0`, context);
  expect([first, join(dirname(first), basename(shards[1]))].map(isWhole)).toEqual([true, true]);
  await expect(fetchModel(REPO, context)).rejects.toThrow(/has no Q4_K_M.*one of BF16, Q8_0, F16/);
});

test("a repository's only model needs no quantisation, also offline", async () => {
  const { hub, context } = await hubWith(["model.gguf"]);
  const path = await fetchModel(REPO, context);
  hub.close();
  expect(await fetchModel(REPO, context)).toBe(path);
});

test("a dropped connection carries on where it ended", async () => {
  const { context, isWhole, ranges } = await hubWith(undefined, { cutAfter: 200_000 });
  expect(isWhole(await fetchModel(REPO, context))).toBe(true);
  expect(ranges()).toEqual([undefined, expect.stringMatching(/^bytes=[1-9]\d+-$/)]);
});

test.each([false, true])("the run after an interrupt carries on (the server ignores ranges: %s)", async (noRanges) => {
  const { hub, context, isWhole, ranges } = await hubWith(undefined, { stallAfter: 3000, noRanges });
  const stop = new AbortController();
  const listen = ({ text }) => text.includes(" 1%") && stop.abort(new Error("stopped"));
  await expect(fetchModel(REPO, { ...context, listen, signal: stop.signal })).rejects.toThrow("stopped");
  hub.faults.stallAfter = undefined;
  expect(isWhole(await fetchModel(REPO, context))).toBe(true);
  expect(ranges()).toEqual([undefined, "bytes=3000-"]);
  expect(context.told("notice")[0]).toContain("the last");
});

test("a download that stalls ends with its cause", async () => {
  const { context } = await hubWith(
    undefined,
    { stallAfter: 3000, noRanges: true },
    { HF_HUB_DOWNLOAD_TIMEOUT: "0.3" },
  );
  await expect(fetchModel(REPO, context)).rejects.toThrow("Nothing arrived for 0.3s.");
});

test("a damaged download is never used, and the next run fetches it afresh", async () => {
  const { files, context, isWhole } = await hubWith();
  const good = readFileSync(files["Tiny-Q4_K_M.gguf"]);
  writeFileSync(files["Tiny-Q4_K_M.gguf"], randomBytes(SIZE));
  await expect(fetchModel(REPO, context)).rejects.toThrow("wrong checksum");
  writeFileSync(files["Tiny-Q4_K_M.gguf"], good);
  expect(isWhole(await fetchModel(REPO, context))).toBe(true);
});

test("two runs at once download one copy", async () => {
  const { context, isWhole, ranges } = await hubWith();
  const paths = await Promise.all([fetchModel(REPO, context), fetchModel(REPO, context)]);
  expect(paths.map(isWhole)).toEqual([true, true]);
  expect(ranges()).toHaveLength(1);
});

test("a run waits for another's download for as long as it takes, and says so", async () => {
  const { hub, context, isWhole } = await hubWith(undefined, { stallAfter: 3000 });
  const [stop, begun] = [new AbortController(), new EventEmitter()];
  const first = fetchModel(REPO, { ...context, listen: () => begun.emit("begun"), signal: stop.signal });
  await once(begun, "begun");
  // A second copy of the modules shares only the system's lock, as another process does.
  vi.resetModules();
  const other = await import("../../../../host/adapters/models/local/hub.ts");
  const second = other.fetchModel(REPO, context);
  await vi.waitFor(() => expect(context.told("notice")[0]).toContain("Another maitre is downloading"), 20_000);
  vi.setSystemTime(Date.now() + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await Promise.race([second, setTimeout(600, "waiting")])).toBe("waiting");
  hub.faults.stallAfter = undefined;
  stop.abort(new Error("stopped"));
  await expect(first).rejects.toThrow("stopped");
  expect(isWhole(await second)).toBe(true);
});

test.each([{ "content-type": "text/html" }, { "content-length": "6" }])(
  "a page in place of the file costs nothing that had arrived: %j",
  async (headers) => {
    const { context, isWhole, ranges } = await hubWith(undefined, { cutAfter: 200_000 });
    const fetch = async (url, init) =>
      init.headers.range ? new Response("Log in", { headers }) : context.fetch(url, init);
    await expect(fetchModel(REPO, { ...context, fetch })).rejects.toThrow(/something other than[\s\S]*carries on from/);
    expect(isWhole(await fetchModel(REPO, context))).toBe(true);
    expect(ranges().filter((range) => !range)).toHaveLength(1);
  },
);

test("a model that is listed and then refused is said to be gated", async () => {
  const { context } = await hubWith(undefined, { status: 403 });
  await expect(fetchModel(REPO, context)).rejects.toThrow(/answered 403.*accept its terms/);
});

test("the token goes to the hub and not to its store", async () => {
  const HF_HOME = tempFolder();
  const { hub, context } = await hubWith(undefined, { token: "dummy" }, { HF_HOME });
  await expect(fetchModel(REPO, context)).rejects.toThrow(/answered 401.*HF_TOKEN/);
  writeFileSync(join(HF_HOME, "token"), "dummy\r\n");
  expect(await fetchModel(REPO, context)).toContain(join(HF_HOME, "hub"));
  expect(hub.requests.at(-1)).toMatchObject({ to: "store" });
  expect(hub.requests.at(-1).headers.authorization).toBeUndefined();
});

test("offline, it takes what the hub's own client downloaded, and asks nobody", async () => {
  const HF_HUB_CACHE = tempFolder();
  const { hub, files, context } = await hubWith(undefined, {}, { HF_HUB_CACHE, HF_HUB_OFFLINE: "1" });
  await expect(fetchModel(REPO, context)).rejects.toThrow("HF_HUB_OFFLINE is set");
  const link = join(HF_HUB_CACHE, "models--acme--Tiny-GGUF/snapshots/abc/Tiny-Q4_K_M.gguf");
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(files["Tiny-Q4_K_M.gguf"], link);
  expect(await fetchModel(REPO, context)).toBe(link);
  expect(hub.requests).toEqual([]);
});

test("what cannot work is refused before the download", async () => {
  const huge = { rfilename: "a-Q4_K_M.gguf", lfs: { sha256: "0".repeat(64), size: 1e15 } };
  const outside = { rfilename: "../../a-Q4_K_M.gguf", lfs: { sha256: "0".repeat(64), size: 1 } };
  const listing = (file) => JSON.stringify({ sha: COMMIT, siblings: [file] });
  const bodies = [listing(huge), listing(outside), "<html>Log in</html>"];
  const hub = await serve((_, response) => response.end(bodies.shift()));
  onTestFinished(hub.close);
  const context = testContext({ HF_ENDPOINT: hub.url });
  for (const message of [/needs 1000000.0 GB of memory.*smaller model/, /has no GGUF file/, /Check HF_ENDPOINT/]) {
    await expect(fetchModel(REPO, context)).rejects.toThrow(message);
  }
  await expect(requireDisk(1e18, context.env.HOME, "HF_HOME")).rejects.toThrow(/of disk in .* is free.*set HF_HOME/);
});
