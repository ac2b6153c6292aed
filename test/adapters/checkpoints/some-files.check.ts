import { join } from "node:path";
import { expect, test } from "vitest";
import { readBlob } from "../../../host/adapters/checkpoints/blobs.ts";
import { netChanges } from "../../../host/adapters/checkpoints/net-changes.ts";
import { checkpointsOf } from "../../../host/drivers/chat/commands/diff.ts";
import { project } from "../../support/project.ts";
import { shell, workspace, write } from "./workspace.ts";

const only = (w, ...names) => ({ only: names.map((name) => ({ name, meanings: [join(w.dir, name)] })) });
const listed = ({ plan }) => plan.split("\n").slice(1);

test("an undo of one file finds its message, and leaves the rest to later undos in their order", async () => {
  const w = await workspace("echo 0 > a; echo 0 > b");
  const start = w.all();
  const run = await w.work([shell("echo 1 > a; echo 1 > b"), write("new/x", "x"), write("new/y", "y")]);
  await w.work([shell("echo 2 > a")], { session: run.session });
  expect(listed(await w.undo(run, only(w, "b", "new/x")))).toEqual(["  revert    b", "  delete    new/x"]);
  expect(w.sh("cat a b; ls new")).toBe("2\n0\ny\n");
  await w.undo(run, { direction: "redo", ...only(w, "b") });
  expect(w.sh("cat a b; ls new")).toBe("2\n1\ny\n");
  await w.undo(run, only(w, "b"));
  expect(listed(await w.undo(run))).toEqual(["  revert    a"]);
  expect(w.sh("cat a")).toBe("1\n");
  await w.undo(run);
  expect(w.all()).toBe(start);
});

test.each(["old/f", "moved", "big.log", "kept.log"])("a move goes back whole when %s is named", async (name) => {
  const w = await workspace("git init -q; echo '*.log' > .gitignore; mkdir old; echo f > old/f; echo g > big.log");
  const run = await w.work([shell("mv old/f moved; rmdir old; mv big.lo? kept.log; echo x > other")]);
  expect((await w.undo(run, only(w, name))).outcome).toBe("done");
  expect(w.sh("grep -r . * | LC_ALL=C sort")).toBe(
    name.endsWith(".log") ? "big.log:g\nmoved:f\nother:x\n" : "kept.log:g\nold/f:f\nother:x\n",
  );
});

test("a path with nothing to undo changes nothing, and a contested rest is still reported", async () => {
  const w = await workspace("echo 0 > a; echo 0 > b; echo 0 > c");
  const run = await w.work([shell("echo 1 > a; echo 1 > b")]);
  await expect(w.undo(run, only(w, "c"))).rejects.toThrow("c has nothing to undo in this session");
  await expect(w.undo(run, only(w, "a", "typo"))).rejects.toThrow('typo has nothing to undo in "task-0"');
  expect(w.sh("cat a; echo mine > b")).toBe("1\n");
  await w.undo(run, only(w, "a"));
  expect((await w.undo(run)).message).toContain("Left alone: b.");
});

test("after one name of a moved file is undone, the command that is offered to force the rest works", async () => {
  const { run, read, write, exists } = project({
    "agent.yaml": "model: script/steps.json\nservers: { shell: { builtin: shell } }\n",
    "steps.json": JSON.stringify([{ call: [{ shell__run: { command: "mv a é" } }] }, { say: "Done." }]),
    a: "0\n",
  });
  await run(["run", "--config", "agent.yaml", "--yes", "Go."]);
  write("é", "0\nmine\n");
  const [, offered] = /: maitre (.* --force)/.exec((await run(["undo", "--yes", "--only", "a"])).stderr);
  expect([read("a"), exists("é")]).toEqual(["0\n", true]);
  expect((await run([...offered.replaceAll("'", "").split(" "), "--yes"])).code).toBe(0);
  expect([read("a"), exists("é")]).toEqual(["0\n", false]);
});

test("the command line shows a session's diff, and undoes one file of it", async () => {
  const { run, read, write } = project({
    "agent.yaml": "model: script/steps.json\nservers: { shell: { builtin: shell } }\n",
    "steps.json": JSON.stringify([{ call: [{ shell__run: { command: "echo 1 > a; echo 1 > b" } }] }, { say: "Done." }]),
    a: "0\n",
    b: "0\n",
  });
  await run(["run", "--config", "agent.yaml", "--yes", "Go."]);
  const diff = async (...args) => (await run(["diff", "--config", "agent.yaml", ...args])).stdout;
  expect(await diff("--only", "b")).toMatch(/^b changed.*\n@@.*\n-0\n\+1\n+$/);
  expect((await run(["undo", "a"])).stderr).toContain("To name a file or folder: --only a");
  write("b", "mine\n");
  expect((await run(["undo", "--yes", "--only", "b"])).stderr).toMatch(
    /other changes in them: maitre undo \w+ --only b --force/,
  );
  expect((await run(["undo", "--yes", "--only", "a"])).code).toBe(0);
  expect([read("a"), read("b")]).toEqual(["0\n", "mine\n"]);
  expect((await diff()).match(/^\w+ changed/gm)).toEqual(["b changed"]);
});

test("a file that one call moved and edited goes back to its old name", async () => {
  const w = await workspace("echo 0 > a");
  await w.undo(await w.work([shell("mv a b; echo 1 >> b")]), only(w, "b"));
  expect(w.sh("grep -r . * /dev/null")).toBe("a:0\n");
});

const RENAMES = {
  "by the file tools": [
    ["files__move", { source: "a", destination: "b" }],
    ["files__edit_file", { path: "b", old_text: "5", new_text: "five" }],
  ],
  "in one command": [shell("mv a b && sed -i s/5/five/ b")],
  "twice, and rewritten": [shell("mv a c"), shell("mv c b"), shell("echo new > b")],
};

test.each(Object.keys(RENAMES))("a file that was renamed %s always has exactly one name", async (way) => {
  const w = await workspace("seq 9 > a");
  const run = await w.work([...RENAMES[way], shell("echo x > other")]);
  const edited = w.read("b");
  for (const name of ["b", "a"]) {
    await w.undo(run, only(w, name));
    expect(w.sh("ls; cat a")).toBe(`a\nother\n${w.sh("seq 9")}`);
    await w.undo(run, { direction: "redo", ...only(w, name) });
    expect(w.sh("ls; cat b")).toBe(`b\nother\n${edited}`);
  }
  w.sh("echo mine > a");
  expect((await w.undo(run, only(w, "b"))).message).toContain("Left alone: a, b.");
  expect(w.sh("cat a b")).toBe(`mine\n${edited}`);
});

test("a file that replaces an unlike one is no move", async () => {
  const w = await workspace("seq 9 > a");
  await w.undo(await w.work([shell("seq 7 20 > b; rm a")]), only(w, "a"));
  expect(w.sh("ls")).toBe("a\nb\n");
});

test("a file that loses some of the agent's changes is not said to be left alone", async () => {
  const w = await workspace("echo 0 > a");
  const run = await w.work([shell("seq 9 > new"), shell("sed -i s/9/nine/ new")]);
  w.sh("sed -i 1s/1/mine/ new");
  const { plan, message, outcome } = await w.undo(run);
  expect(w.read("new")).toBe(w.sh("echo mine; seq 2 9"));
  expect(plan).toContain("These go back only in part:\n  new: ");
  expect([outcome, message]).toEqual(["error", expect.stringContaining("Restored only in part: new.")]);
  expect(plan + message).not.toMatch(/left alone/i);
});

test("a part that is undone and redone is its message's again, in that message's place", async () => {
  const w = await workspace("echo 0 > a; echo 0 > b; echo 0 > c");
  const run = await w.work([shell("echo 1 > a; echo 1 > b")]);
  await w.work([shell("echo 2 > c")], { session: run.session });
  await w.undo(run, only(w, "b"));
  expect((await w.undo(run, { direction: "redo" })).message).toMatch(/To take this back: .* PATH$/);
  expect(listed(await w.undo(run))).toEqual(["  revert    c"]);
  expect(listed(await w.undo(run))).toEqual(["  revert    a", "  revert    b"]);
  await w.undo(run, { direction: "redo", ...only(w, "a") });
  await w.undo(run, { direction: "redo" });
  expect(w.sh("cat a b c")).toBe("1\n1\n0\n");
  await w.undo(run);
  expect(w.sh("cat a b c")).toBe("0\n0\n0\n");
});

test("a redo that was forced over a later message is the first to be undone", async () => {
  const w = await workspace("echo 0 > a; echo 0 > b");
  const run = await w.work([shell("echo 1 > a; echo 1 > b")]);
  await w.undo(run, only(w, "b"));
  await w.work([shell("echo 2 > b")], { session: run.session });
  await w.undo(run, { direction: "redo", force: true });
  expect(w.read("b")).toBe("1\n");
  await w.undo(run);
  expect(w.sh("cat a b")).toBe("1\n2\n");
});

test("what an undo took out from among the user's edits is no longer a change", async () => {
  const w = await workspace("seq 9 > a");
  const run = await w.work([shell("sed -i s/4/four/ a")]);
  await w.work([shell("sed -i s/8/eight/ a")], { session: run.session });
  const repo = checkpointsOf(w, run.session);
  const words = async () =>
    (await netChanges(repo)).changes.map(({ after }) => String(readBlob(repo, after?.blob)).match(/[a-z]+/g));
  w.sh("sed -i s/1/mine/ a");
  await w.undo(run);
  expect(await words()).toEqual([["four"]]);
  w.sh("sed -i s/6/also/ a");
  await w.undo(run);
  expect(await words()).toEqual([]);
  await w.undo(run, { direction: "redo" });
  expect(await words()).toHaveLength(1);
  await w.undo(run, { force: true });
  expect(await words()).toEqual([]);
});

test("in a subfolder, the command line takes a path as it was listed", async () => {
  const { dir, run, read } = project({
    "agent.yaml": "model: script/steps.json\nservers: { shell: { builtin: shell } }\n",
    "steps.json": JSON.stringify([{ call: [{ shell__run: { command: "echo 1 | tee a b c" } }] }, { say: "Done." }]),
    a: "0\n",
    b: "0\n",
    c: "0\n",
    "sub/c": "0\n",
  });
  const { session } = JSON.parse((await run(["run", "--config", "agent.yaml", "--yes", "--json", "Go."])).stdout);
  const below = (...args) => run([...args, session, "--config", "../agent.yaml"], { cwd: join(dir, "sub") });
  expect((await below("diff", "--only", "a")).stdout).toMatch(/^a changed/);
  expect((await below("undo", "--yes", "--only", "./a")).code).toBe(2);
  expect((await below("undo", "--yes", "--keep", "c")).stderr).toContain("sub/c is not among");
  await below("undo", "--yes", "--only", "a");
  await below("undo", "--yes", "--keep", "b");
  expect(["a", "b", "c"].map((name) => read(name))).toEqual(["0\n", "1\n", "0\n"]);
});

test.each([
  ["seq 9 > new", "sed -i 1s/1/mine/ new", "Restored only in part: new."],
  ["echo 1 > b", "echo mine > b", "Left alone: b."],
  ["rm -r out", "true", "Cannot bring back out"],
])("after `%s`, an undo that follows a redo tells of the same shortfall", async (command, byHand, shortfall) => {
  const w = await workspace("git init -q; echo out > .gitignore; mkdir out; echo 0 | tee a b out/c");
  const run = await w.work([shell(command), shell("echo 1 > a; test ! -e new || sed -i s/9/nine/ new")]);
  w.sh(byHand);
  const done = w.all();
  const first = await w.undo(run);
  const undone = w.all();
  expect([first.outcome, first.message]).toEqual(["error", expect.stringContaining(shortfall)]);
  for (const _ of [1, 2]) {
    const redo = await w.undo(run, { direction: "redo" });
    expect([redo.outcome, w.all()]).toEqual(["done", done]);
    expect(redo.message).not.toContain("PATH");
    const again = await w.undo(run);
    expect([again.outcome, again.message, w.all()]).toEqual(["error", first.message, undone]);
  }
});

test("a forced undo that follows a redo takes back what the first undo left", async () => {
  const w = await workspace("seq 9 > a");
  const start = w.all();
  const run = await w.work([shell("mv a b"), shell("sed -i s/9/nine/ b")]);
  w.sh("sed -i 1s/1/mine/ b");
  await w.undo(run);
  await w.undo(run, { direction: "redo" });
  expect((await w.undo(run, { force: true })).outcome).toBe("done");
  expect(w.all()).toBe(start);
});

test.each([
  ["mv a b", "true", "a"],
  ["mv a b", "true", "b"],
  ["mv a b", "sed -i s/9/nine/ b", "b"],
  ["mv a b; sed -i s/9/nine/ b", "true", "b"],
  ["mv a between", "mv between b", "b"],
  ["mv a b", "echo stub > a", "b"],
])("`%s` and `%s`, undone in part and redone, still go back whole when %s is named", async (first, second, name) => {
  const w = await workspace("seq 9 > a");
  const start = w.all();
  const run = await w.work([shell(first), shell(second)]);
  w.sh("sed -i 1s/1/mine/ b");
  for (const _ of [1, 2]) {
    await w.undo(run);
    await w.undo(run, { direction: "redo" });
  }
  await w.undo(run, { force: true, ...only(w, name) });
  expect(w.all()).toBe(start);
});

test("a move that was undone in part, and redone over a later message, still goes back whole", async () => {
  const w = await workspace("seq 9 > a");
  const run = await w.work([shell("mv a b; echo x > other"), shell("sed -i s/9/nine/ b")]);
  w.sh("sed -i 1s/1/mine/ b");
  await w.undo(run, only(w, "b"));
  await w.work([shell("sed -i s/5/five/ b")], { session: run.session });
  await w.undo(run, { direction: "redo" });
  expect(w.sh("ls")).toBe("b\nother\n");
  for (const _ of [1, 2, 3]) await w.undo(run, { force: true, ...only(w, "b") });
  expect(w.sh("ls; cat a")).toBe(`a\nother\n${w.sh("seq 9")}`);
});
