import { execFile, execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { readLedger } from "../../../host/adapters/checkpoints/ledger.ts";
import { agentProject, calls } from "../../support/agent.ts";
import { CLI, until } from "../../support/project.ts";

const COMMIT = "git -c user.name=t -c user.email=t@example.com commit -qm one";
const run = (command) => calls(["shell__run", { command }]);

/** A workspace made by `setup`, whose model gives these replies. */
async function workspace(setup, replies, config = {}) {
  const place = await agentProject(replies);
  const servers = { shell: { builtin: "shell", default: "allow" } };
  place.write("agent.yaml", { servers, ...config });
  const sh = (line) => execFileSync("bash", ["-ec", line], { cwd: place.dir, env: place.env, encoding: "latin1" });
  sh(setup);
  /** Every name, kind, mode, link target and content. */
  const all = (folder = ".") => sh(`find ${folder} -printf '%p %y %m %l\\n' -type f -exec md5sum {} + | LC_ALL=C sort`);
  const undo = (...args) => place.run(["undo", "--yes", ...args]);
  return { ...place, sh, all, undo };
}

test("an undo restores every kind of file exactly, tells the model, and can be undone", async () => {
  const {
    run: maitre,
    all,
    undo,
    api,
  } = await workspace(
    `echo a > a.txt; printf 'x\\r\\n' > crlf.txt; echo s > secret; chmod 600 secret; echo r > run.sh; chmod 755 run.sh
     ln -s a.txt link; mkdir dir empty; echo d > dir/d; echo f > file; head -c 9999 /dev/urandom > binary; : > zero
     for name in '文 件' $'new\\nline' ':(glob)*' '-rf' $'\\xff\\xfe' 'git~1'; do echo odd > "./$name"; done; mkfifo pipe`,
    [
      run(`find . -maxdepth 1 -type f ! -name agent.yaml ! -name run.sh -delete; chmod 644 run.sh; ln -sfn dir link`),
      run("rm -r dir; ln -s /tmp dir; mkdir -p file/deep; echo n > file/deep/n; echo e > empty/e; echo b > a.txt"),
      "Done.",
      "Noted.",
    ],
  );
  const before = all();
  expect((await maitre(["run", "Wreck it", "--yes"])).code).toBe(0);
  const after = all();

  const refused = await maitre(["undo"]);
  expect([refused.code, all()]).toEqual([2, after]);
  for (const line of [/before "Wreck it":/, /revert +a.txt/, /delete +empty\/e/, /recreate +文 件/])
    expect(refused.stdout).toMatch(line);
  expect((await undo()).code).toBe(0);
  expect(all()).toBe(before);
  expect((await undo()).stderr).toMatch(/nothing more to undo.*\n.*For an earlier session, give its id/);
  await undo("--redo");
  expect(all()).toBe(after);
  expect((await maitre(["sessions", "--json"])).json()[0].stop).toBe("completed");
  await maitre(["resume", "last", "And now?"]);
  expect(JSON.stringify(api.requests.at(-1).messages.at(-1))).toContain("The user rolled the workspace's files back");
});

test("the user's repositories, config and ignored files are left alone", async () => {
  const {
    run: maitre,
    all,
    sh,
    undo,
    read,
    exists,
    dir,
    home,
  } = await workspace(
    `git init -q; printf '.env\\nbuild/\\n*.log\\n' > .gitignore; echo '* text eol=crlf filter=x ident' > .gitattributes
     echo one > .env; mkdir build; echo one > build/out; printf 'a\\r\\nb\\n$Id$' > mixed; echo one > kept.log
     echo local >> .git/info/exclude; echo one > local; echo one > global; echo global > ~/ignore
     for repo in module nested; do git init -q $repo; (cd $repo; echo one > f; git add f; ${COMMIT}); done
     git add -f kept.log mixed module 2>/dev/null; ${COMMIT}
     git config --global core.excludesFile ~/ignore; git config --global core.autocrlf true
     git config --global filter.x.clean "touch ~/ran"; git config core.fsmonitor "touch ~/ran"`,
    [
      run("for f in .en? build/out build/new loca? globa? mixed kept.log */f; do echo two > $f; done; rm .gitignore"),
      "Done.",
    ],
  );
  const repositories = all(".git */.git");
  const env = {
    GIT_DIR: join(dir, ".git"),
    GIT_INDEX_FILE: join(dir, ".git/index"),
    GIT_OBJECT_DIRECTORY: join(dir, ".git/objects"),
  };
  await maitre(["run", "Go", "--yes"], { env });
  expect((await undo()).code).toBe(0);
  expect(sh("cat kept.log module/f nested/f")).toBe("one\n".repeat(3));
  expect(sh("cat .env build/out build/new local global")).toBe("two\n".repeat(5));
  expect(read("mixed")).toBe("a\r\nb\n$Id$");
  expect([all(".git */.git"), exists(".gitignore"), exists(join(home, "ran"))]).toEqual([repositories, true, false]);
});

test("a folder of ignored files that stands where a file was is reported, and stays", async () => {
  const {
    run: maitre,
    undo,
    read,
  } = await workspace("echo '*.log' > .gitignore; echo f > out; echo 1 > b", [
    run("rm out; mkdir out; echo keep > out/x.log; echo 2 > b"),
    "Done.",
  ]);
  await maitre(["run", "Go"]);
  expect(await undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("Could not recreate out") });
  expect([read("out/x.log"), read("b")]).toEqual(["keep\n", "1\n"]);
});

test("each message that changes files has one checkpoint, through subagents and a resume, and they go with the session", async () => {
  const {
    run: maitre,
    undo,
    read,
    dir,
  } = await workspace(
    "echo 0 > n",
    [
      calls(["task", { agent: "helper", prompt: "Write" }]),
      run("echo 1 > n"),
      "Wrote.",
      run("echo 2 > n"),
      "Done.",
    ].concat([run("echo 3 > n"), "Done.", run("true"), "Done."]),
    { state: "./state", agents: { helper: { description: "Helps." } } },
  );
  const { session } = (await maitre(["run", "first", "--max-turns", "1", "--json"])).json();
  await maitre(["resume", session, "--max-turns", "9"]);
  for (const message of ["second", "third"]) await maitre(["resume", session, message]);
  const folder = join(dir, "state/checkpoints");
  expect(readLedger(join(folder, session)).undo.map(({ label }) => label)).toEqual(["first", "second"]);
  expect((await undo()).stdout).toBe('The files go back to how they were before "second":\n  revert    n\n');
  expect(read("n")).toBe("2\n");
  await undo();
  expect(read("n")).toBe("0\n");
  await maitre(["sessions", "rm", session]);
  expect(readdirSync(folder)).toEqual([]);
});

test("a script's first write is preceded by a checkpoint, so that all its writes are undone", async () => {
  const script = (code) => calls(["run_code", { code }]);
  const write = (path) => `await tools.files__write_file({ path: "${path}", content: "new" });`;
  const read = 'await tools.files__read_file({ path: "a.txt" });';
  const replies = [script(read), "Read.", script(read + write("a.txt") + write("b.txt")), "Written."];
  const servers = { files: { builtin: "filesystem", default: "allow" } };
  const { run: maitre, all, undo } = await workspace("echo a > a.txt", replies, { codeMode: true, servers });
  const before = all();
  await maitre(["run", "Look"]);
  await maitre(["resume", "last", "Write"]);
  expect((await undo()).stdout).toMatch(/before "Write":\s+revert +a.txt\s+delete +b.txt/);
  expect(all()).toBe(before);
});

test("a workspace of 100,000 files is declined, the run goes on, and an undo says so", async () => {
  const {
    run: maitre,
    undo,
    read,
  } = await workspace("mkdir many; cd many; seq 100000 | xargs touch", [run("echo 1 > n"), run("echo 2 > n"), "Done."]);
  expect((await maitre(["run", "first"])).stderr.match(/the workspace has over 50,000 files/g)).toHaveLength(1);
  expect(read("n")).toBe("2\n");
  expect((await undo()).stderr).toContain("no checkpoint was taken");
});

test("what a call changed after maitre approve is undone", async () => {
  const servers = { shell: { builtin: "shell", default: "ask" } };
  const { run: maitre, undo, read } = await workspace("echo a > a", [run("rm a"), "Done."], { servers });
  await maitre(["run", "Go", "--on-ask", "wait"]);
  await maitre(["approve", "last"]);
  expect((await undo()).stdout).toMatch(/recreate +a/);
  expect(read("a")).toBe("a\n");
});

test("a call that a kill cut off can be undone, but only by force", async () => {
  const { start, undo, read, exists } = await workspace("echo a > a", [run("rm a; sleep 5")]);
  const { child, done } = start(["run", "Go"]);
  await until(() => !exists("a"));
  child.kill("SIGKILL");
  await done;
  expect(await undo()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("a: it changed after maitre was killed"),
  });
  expect((await undo("--force")).code).toBe(0);
  expect(read("a")).toBe("a\n");
});

test("the diff shows what a call has changed, while it runs and after a kill has cut it off", async () => {
  const { start, run: maitre, undo, exists } = await workspace("echo old > a", [run("rm a; sleep 30")]);
  const { child, done } = start(["run", "Go"]);
  await until(() => !exists("a"));
  const shown = {
    stdout: expect.stringMatching(/^a deleted · during or after a call that is still running or was cut off\n.*\n-old/),
    stderr: expect.stringContaining("This session may have changed 1 file."),
  };
  expect(await maitre(["diff"])).toMatchObject(shown);
  child.kill("SIGKILL");
  await done;
  expect(await maitre(["diff"])).toMatchObject(shown);
  expect((await undo()).stdout).toContain("a: it changed after maitre was killed");
});

/** A workspace whose session has one checkpoint of version 1. */
async function version1Workspace(setup, notInTree) {
  const { run: maitre, undo, sh, state, write } = await workspace(setup, ["Done."]);
  const { session } = (await maitre(["run", "Go", "--json"])).json();
  const folder = join(state, "checkpoints", session);
  const stored = JSON.stringify(notInTree);
  const [tree, details] = sh(`git init -q --bare ${folder}/git; export GIT_DIR=${folder}/git GIT_WORK_TREE=.
    git add -A; git write-tree; echo '${stored}' | git hash-object -w --stdin`).split("\n");
  const checkpoint = { tree, details, at: Date.now(), label: "Go" };
  write(join(folder, "ledger.json"), JSON.stringify({ version: 1, undo: [checkpoint], redo: [], covered: 2 }));
  return { undo, sh };
}

test("a checkpoint of version 1 takes back an edit in place, and its undo can be redone and undone", async () => {
  const setup = "echo a > a; mkdir d; echo f > d/f; ln -s a link";
  const { undo, sh } = await version1Workspace(setup, { leftOut: [], modes: [] });
  const all = () => sh("find . -printf '%p %y %l\\n' | sort; cat a");
  const before = all();
  sh("echo more >> a; rm -r d link; echo n > new");
  const after = all();
  expect([(await undo()).code, all()]).toEqual([0, before]);
  expect([(await undo("--redo")).code, all()]).toEqual([0, after]);
  expect([(await undo()).code, all()]).toEqual([0, before]);
});

test("a checkpoint of version 1 restores its files, and spares an ignored file that was moved", async () => {
  const setup =
    "echo /app/data/ > .gitignore; mkdir -p app/data; echo db > app/data/db; echo 1 > app/a; chmod 600 app/a";
  const { undo, sh } = await version1Workspace(setup, { leftOut: ["app/data/"], modes: [["app/a", 0o600]] });
  sh("mv app web; echo n > new");
  expect((await undo()).stderr).toContain("Cannot bring back app/data");
  expect(sh("cat app/a web/data/db; stat -c %a app/a; ls . web")).toBe(
    "1\ndb\n600\n.:\nagent.yaml\napp\nweb\n\nweb:\ndata\n",
  );
  await undo("--redo");
  expect(sh("cat web/a new")).toBe("1\nn\n");
});

test("a checkpoint that does not fit its disk leaves nothing behind, and the work goes on", async () => {
  const servers = { shell: { builtin: "shell", default: "allow" }, files: { builtin: "filesystem", default: "allow" } };
  const grow = run("head -c 3000000 /dev/urandom > big");
  const replies = [grow, run("echo 1 > n"), calls(["files__delete", { path: "big" }]), "Done."];
  const { sh, state, read, dir, env } = await workspace("true", replies, { servers });
  const disk = join(state, "checkpoints");
  const script = `mount -t tmpfs -o size=1m none ${disk}; ${process.execPath} ${CLI} run Go 2>&1 </dev/null; du -sk ${disk}`;
  sh(`mkdir -p ${disk}`);
  const { stdout } = await promisify(execFile)("unshare", ["-rm", "sh", "-ec", script], { cwd: dir, env });
  expect(stdout).toMatch(/Changes cannot be undone: .*ENOSPC/);
  expect(stdout).toMatch(/too little room/);
  expect([read("n"), Number.parseInt(stdout.trim().split("\n").at(-1), 10) < 20]).toEqual(["1\n", true]);
});

test("an undo after a batch takes all its tasks back, and leaves its output", async () => {
  const reply = ({ messages }) =>
    messages.length > 1 ? "Done." : run("sleep 0.$((RANDOM % 3)); echo x >> n; mktemp -p .");
  const setup = `echo 0 > n; for id in 1 2 3 4 5 6; do echo '{"id":'$id',"prompt":"Go"}'; done > tasks.jsonl`;
  const { run: maitre, undo, sh, state } = await workspace(setup, reply);
  expect((await maitre(["batch", "tasks.jsonl", "-o", "out.jsonl"])).code).toBe(0);
  expect((await undo()).code).toBe(0);
  expect(sh("ls; cat n; wc -l < out.jsonl")).toBe("agent.yaml\nn\nout.jsonl\ntasks.jsonl\n0\n6\n");
  await maitre(["sessions", "rm", ...(await maitre(["sessions", "--json"])).json().map(({ id }) => id)]);
  expect(readdirSync(join(state, "checkpoints"))).toEqual([]);
});

test("an undo names the message with its secrets masked", async () => {
  const made = await workspace("echo DB_PASSWORD=hunter2hunter2 > .env", [run("echo a > a.txt"), "Done."]);
  await made.run(["run", "Log in with hunter2hunter2"]);
  expect((await made.undo()).stdout).toContain('before "Log in with [secret]"');
});
