import { expect, test } from "vitest";
import { checkpointFolder, readLines } from "../../../host/adapters/checkpoints/ledger.ts";
import { appTool } from "../../support/agent.ts";
import { shell, workspace, write } from "./workspace.ts";

const APP = `echo /app/data/ > .gitignore; mkdir -p app/data app/empty; echo db > app/data/dev.sqlite; echo 1 > app/main.js
  git init -q app/vendor; echo v > app/vendor/v; head -c 21000000 /dev/zero > app/large; chmod 750 app`;
const isRoot = process.getuid() === 0;

test.each([
  ["the filesystem server", [["files__move", { source: "app", destination: "web" }]]],
  ["two commands", [shell("mv app tmp"), shell("mkdir src; mv tmp src/web; echo 2 > src/web/main.js")]],
])("a folder that %s moved comes back with its ignored files and repository", async (_, steps) => {
  const { work, undo, all } = await workspace(APP);
  const before = all();
  const run = await work(steps);
  const after = all();
  expect(after).not.toBe(before);
  expect((await undo(run)).outcome).toBe("done");
  expect(all()).toBe(before);
  await undo(run, { direction: "redo" });
  expect(all()).toBe(after);
});

test.each([[shell("rm -r app/data")], [["files__delete", { path: "app/data" }]]])(
  "a deleted ignored folder is named as lost, after %j",
  async (step) => {
    const { work, undo } = await workspace(APP);
    const result = await undo(await work([step]));
    expect(result).toMatchObject({ outcome: "error", message: expect.stringContaining("Cannot bring back app/data.") });
  },
);

test("the only copy of a file is never deleted, however it came to be where it is", async () => {
  const { work, undo, sh } = await workspace(`${APP}; echo k > app/data/key; echo o > ~/outside; sleep 0.1`);
  const result = await undo(await work([shell("mv app/data/key ~/outside .; cp -r app web; rm -rf app")]));
  expect(result.outcome).toBe("error");
  expect(sh("cat key outside web/data/dev.sqlite app/main.js; ls web/large web/vendor/.git/HEAD")).toMatch(
    /^k\no\ndb\n1\n/,
  );
});

test("an ignored file that the filesystem server overwrote comes back, and a background job is owned up to", async () => {
  const { work, undo, read } = await workspace("echo local.json > .gitignore; echo old > local.json");
  const steps = [
    ["files__read_file", { path: "local.json" }],
    write("local.json", "new"),
    shell("true", { background: true }),
  ];
  const { plan, outcome } = await undo(await work(steps));
  expect(plan).toMatch(/revert +local.json[\s\S]*background job may have changed/);
  expect(outcome).toBe("done");
  expect(read("local.json")).toBe("old\n");
});

test.each(["données.csv", "[...slug].csv"])(
  "the ignored file %s comes back after a file tool's write",
  async (path) => {
    const { work, undo, read } = await workspace(`echo '*.csv' > .gitignore; echo old > '${path}'`);
    await undo(await work([["files__read_file", { path }], write(path, "new")]));
    expect(read(path)).toBe("old\n");
  },
);

test("an undo says so if git is no longer on the branch that the files come from", async () => {
  const { work, undo, sh } = await workspace(`git init -qb old; git config user.name a; git config user.email a@b
    echo 1 > a; git add a; git commit -qm 1; git switch -qc new; echo 2 > a; git commit -qam 2`);
  expect((await undo(await work([write("b", "b")]))).plan).not.toContain("Git was");
  const run = await work([shell("git switch -q old"), write("b", "b")]);
  const warning = "Git was on the branch new then. It stays on the branch old";
  expect((await undo(run, { since: { seq: 0, at: 0, label: "" } })).plan).toContain(warning);
  expect((await undo(run, { direction: "redo" })).plan).not.toContain("Git was");
  const later = await work([write("c", "c")]);
  sh("git switch -q --detach");
  expect((await undo(later)).plan).toContain("Git was on the branch old then. It stays on no branch");
});

test("a new file beside ignored ones is noticed", async () => {
  const { work, undo, all } = await workspace("echo '*.log' > .gitignore; mkdir -p a/b; touch a/b/x.log");
  const before = all();
  await undo(await work([shell("touch a/b/new")]));
  expect(all()).toBe(before);
});

test("modes and owners come back, those of folders too", async () => {
  const give = isRoot ? "chown -R 1234:5678 d f" : "true";
  const { work, undo, all } = await workspace(
    `mkdir d; touch d/x f g; ${give}; chmod 2770 d; chmod 640 f; chmod 444 d/x`,
  );
  const before = all();
  await undo(await work([shell("rm -rf d f; echo 1 > f; chmod 600 g")]));
  expect(all()).toBe(before);
});

test("a run that only reads stores nothing", async () => {
  const { work, exists, state } = await workspace("echo a > a");
  await work([["files__read_file", { path: "a" }]]);
  expect(exists(`${state}/checkpoints`)).toBe(false);
});

test("maitre's own cache is no part of a workspace that holds it", async () => {
  const { work, undo, sh, host, dir } = await workspace("mkdir -p cache/maitre");
  host.config.env.XDG_CACHE_HOME = `${dir}/cache`;
  const run = await work([shell("echo list > cache/maitre/tools.json; echo new > cache/other")]);
  await undo(run);
  expect(sh("find cache -type f")).toBe("cache/maitre/tools.json\n");
});

test("a file that a read-only tool is told to save over comes back", async () => {
  const properties = { filename: { type: "string", description: "File name to save the screenshot to." } };
  const tools = [appTool("shot", ({ filename }) => sh(`echo image | tee ${filename}`), { properties })];
  const { work, undo, sh } = await workspace("echo mine > notes", { tools });
  const result = await work([["app__shot", { filename: "notes" }]]);
  expect(sh("cat notes")).toBe("image\n");
  await undo(result);
  expect(sh("cat notes")).toBe("mine\n");
});

test("a new folder that will still hold something is neither listed nor counted as deleted", async () => {
  const { work, undo, sh } = await workspace("echo 1 > a");
  const result = await work([shell("echo 2 > a; mkdir -p cache mine/deep empty; echo '*' > cache/.gitignore")]);
  sh("echo mine > mine/deep/notes");
  const { plan, message } = await undo(result);
  expect(plan.split("\n").slice(1)).toEqual([
    "  revert    a",
    "  delete    empty",
    "Undo cannot bring back or take back:",
    "  cache/.gitignore: it is new, and stays because it is ignored or too large",
  ]);
  expect(message).toMatch(/^Restored 2 files/);
  expect(sh("ls -d */ mine/deep/*")).toBe("cache/\nmine/\nmine/deep/notes\n");
});

test("the folders with which a sandbox guards maitre's missing files are no change, but a real file there is", async () => {
  const { work, undo, sh, host } = await workspace("echo agent.yml > .gitignore");
  const changed = (session) =>
    readLines(checkpointFolder(host.config.stateFolder, session)).flatMap((line) => line.changes);
  const guarded = await work([shell("mkdir agent.yml agent.yaml; echo 1 > made")]);
  expect(changed(guarded.session).map(({ path }) => path)).toEqual(["made"]);
  expect((await undo(guarded)).plan).not.toContain("agent.yml");
  expect(sh("ls -d agent.yml agent.yaml")).toBe("agent.yaml\nagent.yml\n");

  const written = await work([shell("rmdir agent.yml agent.yaml; echo '{}' > agent.yaml")]);
  expect(changed(written.session).map(({ path }) => path)).toEqual(["agent.yaml"]);
  expect((await undo(written)).outcome).toBe("done");
  expect(sh("ls -A")).not.toMatch(/agent/);
});
