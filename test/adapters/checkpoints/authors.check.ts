import { expect, test } from "vitest";
import { netChanges } from "../../../host/adapters/checkpoints/net-changes.ts";
import { checkpointsOf } from "../../../host/drivers/chat/commands/diff.ts";
import { appTool, latch } from "../../support/agent.ts";
import { project } from "../../support/project.ts";
import { shell, workspace, write } from "./workspace.ts";

test("hand edits before, between and after the agent's stay, in other files and in other lines", async () => {
  const { sh, work, undo, read, exists } = await workspace("seq 20 > n; echo 0 > mine");
  const edit = (line, word) => `sed -i '${line}s/.*/${word}/' n`;
  sh(edit(1, "before"));
  const run = await work([
    shell(edit(5, "agent")),
    () => sh(`${edit(10, "between")}; echo 1 > mine; echo b > between`),
    shell(`${edit(15, "agent")}; echo a > made`),
  ]);
  sh(`${edit(20, "after")}; echo a > after`);
  const edited = read("n");
  expect(await undo(run)).toMatchObject({
    outcome: "done",
    plan: expect.stringMatching(/:\n +delete +made\n +merge +n$/),
  });
  expect(read("n")).toBe(sh("seq 20 | sed '1s/.*/before/; 10s/.*/between/; 20s/.*/after/'"));
  expect([sh("cat mine between after"), exists("made")]).toEqual(["1\nb\na\n", false]);
  await undo(run, { direction: "redo" });
  expect([read("n"), read("made")]).toEqual([edited, "a\n"]);
});

test("a line that both changed is left alone and named, until the user forces it, which can be taken back", async () => {
  const { sh, work, undo, read } = await workspace("echo old > a; echo old > b; echo old > gone");
  const run = await work([shell("echo agent | tee a b new; rm gone")]);
  sh("echo mine | tee a new gone");
  const first = await undo(run);
  expect(first).toMatchObject({ outcome: "error", message: expect.stringContaining("Left alone: a, gone, new.") });
  expect(sh("cat a b new gone")).toBe("mine\nold\nmine\nmine\n");
  expect((await undo(run)).message).toContain("/undo --force");
  await undo(run, { force: true });
  expect(sh("ls; cat a gone")).toBe("a\nb\ngone\nold\nold\n");
  await undo(run, { direction: "redo" });
  expect([read("a"), read("new")]).toEqual(["mine\n", "mine\n"]);
});

test("edits are separated only in a text file, and only with an unchanged line between them", async () => {
  const { sh, work, undo } = await workspace("seq 5 | tee apart next binary; printf '\\0' >> binary; ln -s old link");
  const run = await work([shell("sed -i 2s/.*/agent/ apart next binary; ln -sfn agent link")]);
  sh("sed -i 3s/.*/mine/ next; sed -i 4s/.*/mine/ apart binary; ln -sfn mine link");
  const mixed = sh("cat next binary; readlink link");
  expect((await undo(run)).message).toContain("Left alone: binary, link, next.");
  expect([sh("cat apart"), sh("cat next binary; readlink link")]).toEqual(["1\n2\n3\nmine\n5\n", mixed]);
});

test("hand edits that a redo brings back from a forced undo are safe from the next plain one", async () => {
  const { sh, work, undo } = await workspace("echo old > a; echo old > b; seq 9 > far");
  const run = await work([shell("echo agent | tee a b new; sed -i 1s/.*/agent/ far")]);
  sh("echo mine | tee -a a new far");
  const mine = sh("cat a new far");
  for (let round = 0; round < 2; round++) {
    await undo(run, { force: true });
    expect(sh("ls; cat a b")).toBe("a\nb\nfar\nold\nold\n");
    expect((await undo(run, { direction: "redo" })).outcome).toBe("done");
    expect((await undo(run)).message).toContain("Left alone: a, far, new.");
    expect([sh("cat a new far"), sh("cat b")]).toEqual([mine, "old\n"]);
  }
});

test("a hand edit that an undo brings back from a forced redo is safe from the next plain one", async () => {
  const { sh, work, undo, read } = await workspace("echo old > a");
  const run = await work([shell("echo agent > a")]);
  await undo(run);
  sh("echo mine > a");
  await undo(run, { direction: "redo", force: true });
  await undo(run);
  expect((await undo(run, { direction: "redo" })).message).toContain("Left alone: a.");
  expect(read("a")).toBe("mine\n");
});

test("a file that may have been saved by hand is still asked about after a forced undo and its redo", async () => {
  const { work, undo } = await workspace("echo old > a");
  const run = await work([shell("echo new | tee *")]);
  await undo(run, { force: true });
  await undo(run, { direction: "redo" });
  expect((await undo(run)).plan).toMatch(/you may have saved them yourself:\n +revert +a/);
});

test("an edit made while the question stands is not overwritten", async () => {
  const { sh, work, undo, read } = await workspace("echo old > a");
  const run = await work([shell("echo agent > a")]);
  expect((await undo(run, { meanwhile: () => sh("echo mine > a") })).outcome).toBe("error");
  expect(read("a")).toBe("mine\n");
});

test("a file that an undo skipped for such an edit stays in the diff, and no redo touches it", async () => {
  const w = await workspace("echo old > a; echo old > b");
  const run = await w.work([shell("echo agent | tee a b new")]);
  await w.undo(run, { meanwhile: () => w.sh("echo mine | tee -a a new") });
  expect((await netChanges(checkpointsOf(w, run.session))).changes.map(({ path }) => path)).toEqual(["a", "new"]);
  expect(await w.undo(run, { direction: "redo", force: true })).toMatchObject({
    outcome: "done",
    plan: expect.stringMatching(/:\n +revert +b$/),
  });
  expect(w.sh("cat a b new")).toBe("agent\nmine\nagent\nagent\nmine\n");
});

test("two sessions in one folder undo only their own, also when one writes during the other's call", async () => {
  const [begun, gate] = [latch(), latch()];
  const slow = async () => {
    begun.open();
    await gate.opened;
    return sh("echo 1 > one; echo ok");
  };
  const { sh, work, undo } = await workspace("echo 0 > shared", {
    tools: [appTool("slow", slow, { readOnly: false })],
  });
  const running = work([["app__slow"]]);
  await begun.opened;
  const other = await work([write("two", "2"), shell("echo 2 > shared"), shell("touch $(echo unsaid | rev)")]);
  gate.open();
  const first = await running;
  expect((await undo(first)).plan).toMatch(/:\n +delete +one\n.*\n +diasnu: another session was at work/);
  expect(sh("ls; cat shared")).toBe("diasnu\nshared\ntwo\n2\n");
  await undo(other);
  expect(sh("ls; cat shared")).toBe("diasnu\nshared\n0\n");
});

test("a batch is undone as a whole, from one copy of the workspace", async () => {
  const { sh, work, undo, all, state } = await workspace("seq 9 > n; head -c 999999 /dev/urandom > big");
  const before = all();
  const runs = await Promise.all(
    [1, 2, 3, 4, 5, 6].map((task) =>
      work([shell(`echo ${task} >> n`), write(`out/${task}`, "ok")], {
        idempotent: true,
        session: `${"b".repeat(12)}-${"0".repeat(15)}${task}`,
      }),
    ),
  );
  expect(sh("ls out | wc -l")).toBe("6\n");
  expect(Number.parseInt(sh(`du -sk ${state}/checkpoints`), 10)).toBeLessThan(1500);
  expect((await undo(runs[2])).plan).toContain('before "the batch"');
  expect(all()).toBe(before);
});

test.each([
  ["its old name is taken", ["mv a b", "hand: echo new > a"], "a:new\nb:mine\n"],
  ["it has moved twice, and its old name is taken", ["mv a b", "mv b c", "hand: echo new > a"], "a:new\nb:mine\n"],
  ["it was edited between two moves", ["mv a b", "hand: echo more >> b", "mv b c"], "a:mine\nb:mine\nb:more\n"],
  ["it was edited and moved back", ["mv a b", "hand: echo more >> b", "mv b a"], "a:mine\nb:mine\nb:more\n"],
])("what a moved file holds survives an undo if %s, and a forced undo goes all the way", async (_, steps, kept) => {
  const { sh, work, undo } = await workspace("echo mine > a");
  const run = await work(steps.map((step) => (step.startsWith("hand: ") ? () => sh(step.slice(6)) : shell(step))));
  const lines = () => sh("grep -H . [abc]");
  expect([(await undo(run)).outcome, lines()]).toEqual(["error", kept]);
  expect([(await undo(run, { force: true })).outcome, lines()]).toEqual(["done", "a:mine\n"]);
});

test("the draft of another maitre's write, gone by the end of a call, is none of that call's changes", async () => {
  const draft = ".maitre-1bd1964e-2fb7-4ee8-9561-d3a55ab3d14e.tmp";
  const { work, undo, exists } = await workspace(`echo theirs > ${draft}`);
  const run = await work([shell(`rm ${draft}; echo agent > made`)]);
  expect([(await undo(run)).outcome, exists(draft), exists("made")]).toEqual(["done", false, false]);
});

test("a config that is edited during a command stays, unless the command names it or the undo is forced", async () => {
  const original = "model: script/steps.json\nservers: { shell: { builtin: shell } }\n";
  async function undoAfter(command) {
    const place = project({
      "agent.yaml": original,
      "steps.json": JSON.stringify([{ call: [{ shell__run: { command } }] }, { say: "Done." }]),
      "edit.sh": "echo '# mine' >> agent.yaml; echo agent > a",
      a: "old\n",
    });
    expect(await place.run(["run", "--config", "agent.yaml", "--yes", "Go."])).toMatchObject({ code: 0 });
    expect(place.read("agent.yaml")).toBe(`${original}# mine\n`);
    return { ...place, undone: await place.run(["undo", "--yes"]) };
  }
  const { undone, read, run } = await undoAfter("sh edit.sh");
  expect(undone.stdout + undone.stderr).toContain("agent.yaml: it is your config");
  expect([undone.code, read("a"), read("agent.yaml")]).toEqual([1, "old\n", `${original}# mine\n`]);
  await run(["undo", "--yes", "--force"]);
  expect(read("agent.yaml")).toBe(original);

  const named = await undoAfter("sh edit.sh agent.yaml");
  expect([named.undone.code, named.read("agent.yaml")]).toEqual([0, original]);
});
