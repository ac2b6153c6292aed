import { expect, test } from "vitest";
import { netChanges } from "../../../host/adapters/checkpoints/net-changes.ts";
import { checkpointsOf } from "../../../host/drivers/chat/commands/diff.ts";
import { project, until } from "../../support/project.ts";
import { shell, workspace, write } from "./workspace.ts";

const REPOSITORY = "git init -qb main; git config user.name a; git config user.email a@example.com";
const UNSURE = "These changed while a call ran, so you may have saved them yourself:";
const WAIT = "touch ~/begun; until [ -e ~/saved ]; do sleep 0.05; done";

/** A message whose last command runs until the user has done `byHand`. */
async function savedMeanwhile(w, steps, command, byHand) {
  const running = w.work([...steps, shell(`${WAIT}; ${command}`)]);
  await until(() => w.exists(`${w.home}/begun`));
  w.sh(`${byHand}; touch ~/saved`);
  return running;
}

/** Answers an undo's questions with these keys, and notes what it was shown. */
function answering(...keys) {
  const shown = [];
  const choose = async (plan, question) => shown.push(plan || question) && keys.shift();
  return { shown, choose };
}

test.each([
  [["k"], "mine:mine\nnew:mine\nstyled:styled\n"],
  [["r"], "mine:old\nstyled:old\n"],
  [["e", "k", "k", "r"], "mine:mine\nnew:mine\nstyled:old\n"],
])("the user is asked about files that changed during a command, and answers %j", async (keys, expected) => {
  const w = await workspace("echo old | tee mine styled; echo 'echo styled > styled' > ~/format");
  const run = await savedMeanwhile(w, [write("made", "agent")], "sh ~/format", "echo mine | tee mine new");
  const before = w.all();
  await w.undo(run, answering("c"));
  expect(w.all()).toBe(before);
  const { shown, choose } = answering(...keys);
  expect((await w.undo(run, { choose })).outcome).toBe("done");
  expect(shown[0].split("\n").slice(1)).toEqual([
    "  delete    made",
    UNSURE,
    "  revert    mine",
    "  delete    new",
    "  revert    styled",
  ]);
  expect(w.sh("grep -Hs . made mine new styled || true")).toBe(expected);
  expect((await netChanges(checkpointsOf(w, run.session))).changes).toEqual([]);
  expect((await w.undo(run, { force: true })).outcome).toBe("info");
});

test("of a test file that the agent edited and then ran, the lines saved during the run can be kept", async () => {
  const w = await workspace("seq 9 > test");
  const edit = [["files__read_file", { path: "test" }], write("test", w.sh("seq 9 | sed 1s/.*/agent/"))];
  const run = await savedMeanwhile(w, edit, "cat test", "sleep 2.2; sed -i 9s/.*/mine/ test");
  await w.undo(run, answering("k"));
  expect(w.read("test")).toBe(w.sh("seq 9 | sed 9s/.*/mine/"));
});

test("a folder that the user renamed during a command is kept at both ends", async () => {
  const w = await workspace("mkdir old; echo mine > old/notes");
  const run = await savedMeanwhile(w, [], "true", "mv old new");
  const moved = w.all();
  await w.undo(run, answering("e", "r", "k"));
  expect(w.all()).toBe(moved);
});

test("what a command names and changes at once is not asked about", async () => {
  const w = await workspace("mkdir dir; echo old | tee a dir/b");
  const { shown, choose } = answering();
  const { plan } = await w.undo(await w.work([shell("echo new > a; rm -r dir")]), { choose });
  expect([shown, plan.split("\n").slice(1)]).toEqual([[], ["  revert    a", "  recreate  dir/b"]]);
});

test("--yes names the files that may have been the user's, and its advice brings them back", async () => {
  const { start, run, read, write, exists, home } = project({
    "agent.yaml": "model: script/steps.json\nservers: { shell: { builtin: shell } }\n",
    "steps.json": JSON.stringify([{ call: [{ shell__run: { command: `${WAIT}; sh make.sh` } }] }, { say: "Done." }]),
    "make.sh": "echo made > out",
    "docs/notes": "old",
  });
  const { done } = start(["run", "--config", "agent.yaml", "--yes", "Go."]);
  await until(() => exists(`${home}/begun`));
  write("docs/notes", "mine");
  write(`${home}/saved`, "");
  await done;
  const first = await run(["undo", "--yes"]);
  expect([first.code, read("docs/notes"), exists("out")]).toEqual([0, "old", false]);
  expect(first.stderr).toMatch(
    /taken back too: docs\/notes, out\.\nTo get it back: .* --redo, and then .* --keep PATH/,
  );
  await run(["undo", "--yes", "--redo"]);
  const mistyped = await run(["undo", "--yes", "--keep", "doc"]);
  expect([mistyped.code, exists("out")]).toEqual([2, true]);
  const kept = await run(["undo", "--yes", "--keep", "docs"]);
  expect([kept.code, kept.stderr]).toEqual([0, expect.stringContaining("could not be told from yours stay too")]);
  expect([read("docs/notes"), exists("out")]).toEqual(["mine", false]);
});

test("ignored caches take one line and no undo of their own, and other ignored files stay listed", async () => {
  const w = await workspace(`printf '%s\\n' __pycache__ '*.pyc' coverage .env > .gitignore; mkdir a b coverage
    echo 1 > .env; echo 1 > a/f; echo 1 > b/f`);
  const caches = `mkdir -p {a,b}/__pycache__ .pytest_cache/v; echo '*' > .pytest_cache/.gitignore
    touch {a,b}/__pycache__/m.pyc .pytest_cache/v/last a/x.pyc b/y.pyc; rm -r coverage`;
  const run = await w.work([shell(`${caches}; echo 2 > .en?`), write("b/by-hand.pyc", "x")]);
  await w.work([shell("touch b/z.pyc")], { session: run.session });
  const { plan, outcome } = await w.undo(run);
  expect([outcome, ...plan.split("\n")]).toEqual([
    "done",
    'The files go back to how they were before "task-0":',
    "  delete    b/by-hand.pyc",
    "Undo cannot bring back or take back:",
    "  .env: it was changed, and is ignored or too large",
    "Ignored caches stay as they are: *.pyc, .pytest_cache, __pycache__, coverage.",
  ]);
});

test("an ignored text file that a command names comes back, and is not stored unless it changes", async () => {
  const w = await workspace(`printf '%s\\n' '.env*' '*.db' > .gitignore; echo hush > .env; chmod 600 .env
    echo 1 | tee .env.test .env.moved; printf 'a\\0' > dev.db`);
  await w.work([shell("cat .env > /dev/null; echo 1 > made")]);
  expect(w.sh(`grep -rl hush ${w.state} || true`)).toBe("");
  const before = w.all();
  const run = await w.work([shell("echo 2 > .env; rm .env.test; mv .env.moved .env.2"), shell("sed -i s/2/3/ .env")]);
  const after = w.all();
  expect([(await w.undo(run)).outcome, w.all()]).toEqual(["done", before]);
  expect([(await w.undo(run, { direction: "redo" })).outcome, w.all()]).toEqual(["done", after]);
  expect((await w.undo(await w.work([shell("echo b >> dev.db")]))).plan).toContain("dev.db: it was changed");
  w.sh("echo only copy > ~/key; sleep 0.1");
  await w.undo(await w.work([shell("mv ~/key .env")]));
  expect(w.read(".env")).toBe("only copy\n");
});

test("an undo names the commits, branches and staged files that stay, and no others", async () => {
  const w = await workspace(`${REPOSITORY}; echo 1 | tee a b c; git add .; git commit -qm Old; git branch older
    echo 2 > c; git add c`);
  expect((await w.undo(await w.work([shell("echo 3 > c")]))).plan).not.toContain("git");
  const run = await w.work([shell("echo 2 | tee a b")]);
  await w.work([shell("git branch fix; git commit -qm 'Fix a' a; git add b")], { session: run.session });
  const stays = /these stay:\n +the commit \w+ Fix a\n +the branch fix\n +the staged changes to b$/;
  expect((await w.undo(run)).plan).toMatch(stays);
  expect((await w.undo(run, { direction: "redo" })).plan).not.toMatch(/stay/);
  expect((await w.undo(run)).plan).toMatch(stays);
});

test("a session that only made the first commit has nothing to undo, and is told that it stays", async () => {
  const w = await workspace(`${REPOSITORY}; echo 1 > a`);
  const { message } = await w.undo(await w.work([shell("git add a; git commit -qm First")]));
  expect(message).toMatch(/^There is nothing to undo: no change.*\n.*these stay:\n +the commit \w+ First\n/);
});

test("a step that failed is not recorded as done, and the next undo takes it", async () => {
  const w = await workspace("echo '*.log' > .gitignore; echo f > out");
  const run = await w.work([shell("rm out; mkdir out; echo keep > out/x.log")]);
  const changed = async () => (await netChanges(checkpointsOf(w, run.session))).changes.map(({ path }) => path);
  const before = await changed();
  const { message } = await w.undo(run);
  expect(message).toBe("Could not recreate out: directory not empty.\nTo try again: /undo\nRestored 0 files.");
  expect([await changed(), before.includes("out")]).toEqual([before, true]);
  w.sh("rm out/x.log");
  expect((await w.undo(run, { direction: "redo" })).message).toBe("There is no undo to take back.");
  expect([(await w.undo(run)).outcome, w.read("out")]).toEqual(["done", "f\n"]);
});
