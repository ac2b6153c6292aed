import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { calls, latch, resultsIn, textIn } from "../../support/agent.ts";
import { ROOT, until } from "../../support/project.ts";
import { openChat, SERVERS } from "./open-chat.ts";

const CURRENT = {
  command: process.execPath,
  args: [join(ROOT, "test/adapters/mcp/servers/current.mjs")],
  default: "allow",
};
const never = () => new Promise(() => {});
const write = (path, content) => calls(["files__write_file", { path, content }]);
const lastSent = (api) => textIn(api.requests.at(-1).messages.at(-1));

test("a task with an approval, an interrupt, a reload and an undo", async () => {
  const replies = [
    write("a.txt", "new\n"),
    "Wrote **it**.",
    { text: ["Thinking", "…"], hold: never, holdAt: "text" },
    "Noted.",
  ];
  const t = await openChat(replies, { files: { "a.txt": "old\n" } });
  t.send("Change a.txt");
  await t.waitFor(/-old\n {2}\+new/);
  await t.answer("y");
  await t.waitFor("Wrote it.");
  expect(t.read("a.txt")).toBe("new\n");

  await t.idle();
  t.send("Go on for ever");
  await t.waitFor("Thinking");
  t.send("unsent");
  await t.waitFor("queued: unsent");
  t.press("Escape");
  await t.waitFor(/Interrupted[\s\S]*› unsent/);
  t.press("C-c");

  t.write("agent.yaml", "servers: { files: { builtin: filesystem, alow: [] } }");
  await t.waitFor(/old config stays\.\n.*agent.yaml:1:/);
  t.write("agent.yaml", {
    servers: { files: { builtin: "filesystem", args: ["."] }, shell: SERVERS.shell, sums: { builtin: "calculator" } },
  });
  await t.waitFor("+    builtin: calculator");
  await t.answer("y");
  await t.waitFor("Applied. Started sums. Restarted files.");

  for (const [typed, refusal] of [
    ["/undo b.txt", "b.txt has nothing to undo"],
    ["/undo --keep a.txt", "but not --keep"],
    ["/clear and start over", "/clear takes nothing after it"],
  ]) {
    t.send(typed);
    await t.waitFor(refusal);
    await t.idle();
  }
  t.send("/undo");
  await t.waitFor(/revert +a.txt/);
  await t.answer("y");
  await t.waitFor("To take this back: /redo");
  expect(t.read("a.txt")).toBe("old\n");
  expect(t.read("agent.yaml")).toContain("calculator");
  await t.idle();
  t.send("What now?");
  await t.waitFor("Noted.");
  expect(lastSent(t.api)).toContain("rolled the workspace's files back");
  expect(t.api.requests.at(-1).tools.map(({ name }) => name)).toContain("sums__calculate");
});

test("all four answers, and keys typed before a question never answer it", async () => {
  const typing = latch();
  const run = (command) => calls(["shell__run", { command }]);
  const t = await openChat([
    { ...run("touch one"), hold: typing.opened },
    run("touch two"),
    run("touch two"),
    run("mkdir d"),
    "Done.",
  ]);
  t.send("Go");
  await until(() => t.api.requests.length === 1);
  t.type("yay");
  typing.open();
  while (!t.screen().includes("Allow it?")) {
    t.type("y");
    await sleep(30);
  }
  t.type("ya");
  await t.waitFor("↑↓ and enter");
  expect(t.exists("one")).toBe(false);
  expect(t.screen()).toMatch(/› yayy+a/);
  t.press("C-u");
  await t.answer("n");
  await t.waitFor("instead?");
  t.send("用 two");
  await t.waitFor("$ touch two");
  expect(resultsIn(t.api.requests[1])[0].text).toContain("用 two");
  await t.answer("s");
  await t.waitFor("$ mkdir d");
  await t.answer("a");
  await t.waitFor("Done.");
  expect(t.read("agent.local.yaml")).toMatch(/^(?![\s\S]*touch)[\s\S]*mkdir/);
  await sleep(1000);
  expect(t.all()).not.toContain("has changed");
});

test("a queued message reaches the model at its next turn, and the plan and a subagent are shown", async () => {
  const [first, second] = [latch(), latch()];
  const steps = [
    { text: "Look", status: "done" },
    { text: "Ask", status: "in_progress" },
  ];
  const t = await openChat(
    [
      { ...calls(["plan__update_plan", { steps }]), hold: first.opened },
      calls(["task", { agent: "scout", prompt: "List" }]),
      calls(["files__list_directory", { path: "." }]),
      { text: "One file.", hold: second.opened },
      "Done.",
    ],
    { config: { servers: { ...SERVERS, plan: { builtin: "plan" } }, agents: { scout: { description: "Looks." } } } },
  );
  t.send("Go");
  await until(() => t.api.requests.length === 1);
  t.send("还有一件事");
  await t.waitFor("queued: 还有一件事");
  first.open();
  await t.waitFor(/task scout List · 1 call.*\n {2}✓ files__list_directory[\s\S]*Plan 1\/2\n {2}✓ Look\n {2}▸ Ask/);
  expect(textIn(t.api.requests[1].messages.at(-1))).toBe("还有一件事");
  second.open();
  await t.waitFor("Done.");
});

test("completion, mentions, a paste, a server's prompt and its form", async () => {
  const t = await openChat(["Read.", calls(["current__deploy"]), "Deployed."], {
    config: { servers: { current: CURRENT } },
    files: { "src/my notes.md": "File text." },
  });
  await t.waitFor("✓ current");
  t.type("See @notes.m");
  await t.waitFor("src/my notes.md");
  t.press("Tab");
  t.type("@memo");
  await t.waitFor("current:memo://notes");
  t.press("Tab");
  t.tmux("set-buffer", "one\ntwo");
  t.tmux("paste-buffer", "-p");
  t.press("Enter");
  await t.waitFor("Read.");
  expect(lastSent(t.api)).toMatch(
    /@"src\/my notes.md" @current:memo:\/\/notes one\ntwo[\s\S]*File text.[\s\S]*Buy milk./,
  );

  t.type("/rev");
  await t.waitFor("Review a file");
  t.press("Enter");
  await t.waitFor(/^file$/m);
  t.send("a.ts");
  await t.waitFor("asks: Where to?");
  expect(lastSent(t.api)).toBe("Review a.ts.");
  expect(t.screen()).toContain("› Review a.ts.");
  await t.answer("y");
  await t.waitFor("target (optional)");
  t.send("moon");
  await t.waitFor("replicas");
  t.send("");
  await t.waitFor("example.test/sign");
  await t.answer("n");
  await t.waitFor("Deployed.");
  expect(resultsIn(t.api.requests.at(-1))[0].text).toContain('"target":"moon"');
});

test("the commands, and taking a session up again", async () => {
  const t = await openChat(["First answer.", "A summary.", "Second answer."], { args: '"Say something"' });
  await t.waitFor("First answer.");
  for (const [command, shown] of [
    ["/help", "/compact"],
    ["/tools write", /files__write_file +ask/],
    ["/servers", /shell +ready/],
    ["/servers restart shell", "Restarted shell."],
    ["/servers shel", 'Did you mean "shell"?'],
    ["/context", /In use +[\d.k]+ +of/],
    ["/cost", /^ {2}1 turn · .* out · \$/m],
    ["/model nope/x", "Unknown provider"],
    ["/compcat", 'Did you mean "compact"?'],
    ["/compact", "Compacted from"],
    ["/model anthropic/claude-haiku-5-5", "goes on with anthropic/claude-haiku-5-5"],
    ["/clear", /new session[\s\S]*0 turns/],
    ["/resume", "Which session?"],
  ]) {
    await t.idle();
    t.send(command);
    await t.waitFor(shown);
  }
  await t.answer("Enter");
  await t.waitFor(/Resumed session[\s\S]*First answer./);
  t.send("More");
  await t.waitFor("Second answer.");
  expect(t.api.requests.at(-1).model).toBe("claude-haiku-5-5");
  t.send("/exit");
  await t.waitFor(/To carry on: .*\n\$/);
  await t.launch("resume");
  await t.waitFor(/Second answer.[\s\S]*haiku/, t.screen);
  t.press("Up", "Up");
  await t.waitFor(/─\n› More/);
});

test("a resumed session says that the work is unfinished, and not its last call", async () => {
  const t = await openChat([calls(["files__list_directory", {}]), "Done."], { args: '--max-turns 1 "Look"' });
  await t.waitFor("files__list_directory");
  await t.idle();
  t.send("/exit");
  await t.waitFor(/To carry on: .*\n\$/);
  await t.launch("chat --resume");
  await t.waitFor(/Resumed session[\s\S]*^! The work on your last message did not finish\./m, t.screen);
});

test("a resize and a long reply lose and repeat nothing, and no text is obeyed", async () => {
  const lines = Array.from({ length: 60 }, (_, n) => `line ${n}.`);
  const hostile = "\x1b]0;owned\x07\x1b[2J\x1b[3J &#27;[31m";
  const text = `\`\`\`\n${lines.join("\n")}\n\`\`\`\n\n${"宽字符 and words ".repeat(12)}\n\n${hostile} End.`;
  const t = await openChat([calls(["files__read_file", { path: "x" }]), text], {
    files: { x: hostile },
    env: { NO_COLOR: "1" },
    rows: 20,
  });
  t.send("Go");
  await t.waitFor("End.");
  for (const [columns, rows] of [
    [60, 20],
    [120, 30],
    [70, 15],
  ]) {
    t.resize(columns, rows);
    await t.waitFor(new RegExp(`^─{${columns}}\\n›\\n─{${columns}}\\n`, "m"), t.screen);
    const all = t.all();
    expect(all.match(/^line \d+\./gm)).toEqual(lines);
    expect([all.match(/^─+$/gm).length, all.match(/End\./g).length]).toEqual([2, 1]);
    expect(all).toContain("earlier output");
  }
  expect(t.tmux("display-message", "-p", "#{pane_title}")).not.toContain("owned");
  expect(t.screen("-e", "-S", "-")).not.toContain("\x1b[");
});

test.each([
  ["ctrl+d", 0, (t) => t.press("C-d")],
  ["ctrl+c twice", 0, (t) => t.press("C-c", "C-c", "C-c")],
  ["SIGTERM", 143, (t) => process.kill(Number(t.read("pid")), "SIGTERM")],
  ["ctrl+z", 148, (t) => t.press("C-z")],
])("%s during a run restores the terminal", async (_, code, leave) => {
  const t = await openChat([{ text: "…", hold: never }], {
    config: { hooks: { start: [{ run: "ps -o ppid= -p $(ps -o pgid= -p $$) > pid" }] } },
  });
  t.send("Go");
  await until(() => t.api.requests.length === 1);
  leave(t);
  await t.waitFor(/\n\$\n*$/, t.screen);
  t.send("echo code $?; stty -a | grep -o ' icanon.* echo '");
  await t.waitFor(new RegExp(`code ${code}\\n icanon`));
  expect(t.tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
});

test("a new local file is offered with what it extends, and so is a later change to that", async () => {
  const t = await openChat([]);
  t.write("base.yaml", { servers: { sums: { builtin: "calculator" } } });
  t.write("agent.local.yaml", { extends: "base.yaml" });
  await t.waitFor(/base.yaml has changed[\s\S]*builtin: calculator[\s\S]*agent.local.yaml has changed/);
  await t.answer("y");
  await t.waitFor("Applied. Started sums.");
  t.write("base.yaml", { servers: {} });
  await t.waitFor(/-\s+builtin: calculator/);
  await t.answer("y");
  await t.waitFor("Applied. Stopped sums.");
});
