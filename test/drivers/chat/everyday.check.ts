import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, textIn } from "../../support/agent.ts";
import { ROOT } from "../../support/project.ts";
import { openChat } from "./open-chat.ts";

const OPEN = { files: { builtin: "filesystem", default: "allow" }, shell: { builtin: "shell", default: "allow" } };
const run = (command) => calls(["shell__run", { command }]);
const lastSent = ({ api }) => textIn(api.requests.at(-1).messages.at(-1));

async function say(t, message, reply) {
  t.send(message);
  await t.waitFor(reply);
  await t.idle();
}

function paste(t, text) {
  t.tmux("set-buffer", text);
  t.tmux("paste-buffer", "-p");
}

test("a file that the user saves during a command is not put down to the command", async () => {
  const replies = [run("touch began; until [ -e mine* ]; do sleep 0.1; done"), "Done."];
  const t = await openChat(replies, { config: { servers: OPEN } });
  t.send("go");
  await expect.poll(() => existsSync(join(t.dir, "began")), { timeout: 30_000 }).toBe(true);
  writeFileSync(join(t.dir, "mine.txt"), "mine\n");
  await t.waitFor(/Changed while it ran: began, mine.txt\n[\s\S]*Done./);
  await t.idle();
  await say(t, "/diff", /This session may have changed 2 files. In [12] files?, a change may be someone else/);
});

test("/diff, and going back without the files and then with them", async () => {
  const edit = calls(["files__write_file", { path: "a.txt", content: "one\n" }]);
  const replies = [
    edit,
    "First done.",
    run("echo two >> a.txt; echo b > b.txt"),
    "Second done.",
    "Third done.",
    "Anew.",
  ];
  const t = await openChat(replies, { config: { servers: OPEN }, files: { "a.txt": "old\n" } });
  await say(t, "first", "First done.");
  await say(t, "second", /Changed while it ran: a.txt, b.txt\n[\s\S]*Second done./);
  await say(t, "/diff", /a.txt changed\n.*\n {2}-old\n {2}\+one\n {2}\+two\n\nb.txt created[\s\S]*changed 2 files/);

  t.press("Escape");
  await t.waitFor("Press esc again");
  t.press("Escape");
  await t.waitFor(/2\. second\n.*1\. first/);
  await t.answer("Enter");
  await t.waitFor(/delete +b.txt/);
  await t.answer("n");
  await t.waitFor(/Went back to before "second"[\s\S]*› second/);
  await say(t, " try", "Third done.");
  expect(t.read("a.txt")).toBe("one\ntwo\n");
  expect(lastSent(t)).toMatch(/keep changes.*a.txt, b.txt\nsecond try$/);
  expect(JSON.stringify(t.api.requests.at(-1))).not.toContain("Second done");

  t.send("/back 1");
  await t.answer("y");
  await t.waitFor(/Went back to before "first"[\s\S]*› first/);
  expect([t.read("a.txt"), t.exists("b.txt")]).toEqual(["old\n", false]);
  await say(t, " again", "Anew.");
  expect(t.api.requests.at(-1).messages.map(textIn)).toEqual(["first again"]);
});

test("/diff takes a path from the subfolder where the chat began, and refuses one that names nothing", async () => {
  const t = await openChat([run("echo new > src/a.txt; rm src/b.txt; echo c > c.txt"), "Done."], {
    config: { servers: OPEN },
    files: { "src/a.txt": "old\n", "src/b.txt": "b\n" },
  });
  t.send("/exit");
  await t.waitFor(/^\$\s*$/m);
  t.send("clear; cd src; echo moved; maitre");
  await t.waitFor(/^moved[\s\S]*context \S+ ·/m);
  await say(t, "go", "Done.");
  await say(t, "/diff a.txt", "changed 1 file in src/a.txt.");
  await say(t, "/diff b.txt", "changed 1 file in src/b.txt.");
  await say(t, "/diff c.txt", "changed 1 file in c.txt.");
  await say(t, "/diff .", "changed 2 files in src.");
  await say(t, "/diff d.txt", "There is no file or folder d.txt.");
});

test("a message that is sent while a list is open closes the list, and is answered", async () => {
  const t = await openChat(["One.", "Two.", "Three.", "Four."]);
  await say(t, "first", "One.");
  await say(t, "/clear", "new session");
  await say(t, "second", "Two.");
  for (const [command, title, answer] of [
    ["/resume", "Which session?", "Three."],
    ["/back", "before which message?", "Four."],
  ]) {
    await t.idle();
    t.send(command);
    await t.waitFor(title);
    t.send("more");
    await t.waitFor(answer);
  }
  expect(t.api.requests.at(-1).messages.map(textIn)).toEqual(["second", "Two.", "more", "Three.", "more"]);
});

test("a ! command's output goes with the next message, once and without secrets, and esc ends one", async () => {
  const t = await openChat(["Seen.", "Again."], { files: { ".env": "MY_TOKEN=abcdef0123456789abcdef\n" } });
  await say(t, "!echo $((6 * 7)); cat .env >&2; exit 3", /42\n[\s\S]*Exit code 3/);
  t.send("!echo wait''ing; sleep 600");
  await t.waitFor("waiting");
  t.press("Escape");
  await t.waitFor("Interrupted. The model sees");
  expect(t.api.requests).toEqual([]);
  await say(t, "Why?", "Seen.");
  expect(lastSent(t)).toMatch(/42\nMY_TOKEN=\[secret\]\n\[Exit code 3\][\s\S]*waiting\n\[Interrupted\]/);
  await say(t, "And?", "Again.");
  expect(lastSent(t)).toBe("And?");
});

test("a command's file and a skill are called by name, and arguments stay text in a shell line", async () => {
  const files = {
    "cmd/git/fix.md":
      '---\ndescription: Mends an issue\n---\nFix $ARGUMENTS as @style.md says. Got: !`echo "<$ARGUMENTS>"`',
    "style.md": "Be brief.",
    "skills/count/SKILL.md": "---\ndescription: Counts\n---\nCount the words of $1.",
  };
  const t = await openChat(["Fixed.", "Counted."], { files, config: { commands: ["cmd"], skills: ["skills"] } });
  t.type("/git");
  await t.waitFor("Mends an issue");
  t.send(":fix 12 $(touch ran)");
  await t.answer("y");
  await t.waitFor(/Attached style.md \(1 line\)[\s\S]*Fixed\./);
  expect(lastSent(t)).toMatch(/Fix 12 \$\(touch ran\) as @style.md says. Got: <12 \$\(touch ran\)>\n.*\nBe brief/);
  expect(t.exists("ran")).toBe(false);
  await t.idle();
  await say(t, "/count draft.md", "Counted.");
  expect(lastSent(t)).toContain("Count the words of draft.md.");
});

test("tabs, a dragged image, history search, $EDITOR, and the bell at a question", async () => {
  const files = {
    "my shot.png": readFileSync(join(ROOT, "docs/chat.png")),
    edit: '#!/bin/sh\necho " edited" >> "$1"\n',
  };
  const replies = ["Tabs.", "Picture.", "Edited.", run("touch x"), "Touched."];
  const t = await openChat(replies, { files, env: { EDITOR: "./edit" } });
  chmodSync(join(t.dir, "edit"), 0o755);
  paste(t, "all:\n\tmake\tit");
  await t.waitFor("⇥make⇥it");
  await say(t, "", "Tabs.");
  expect(lastSent(t)).toContain("all:\n\tmake\tit");

  paste(t, `'${t.dir}/my shot.png' `);
  await say(t, "what is it?", /\(image\)[\s\S]*Picture\./);
  expect(
    t.api.requests
      .at(-1)
      .messages.at(-1)
      .content.map(({ type }) => type),
  ).toContain("image");

  t.press("C-r");
  t.type("MAKE");
  await t.waitFor("search: MAKE  1/1");
  t.press("Enter", "C-g");
  await t.waitFor("⇥it edited");
  await say(t, "", "Edited.");
  expect(lastSent(t)).toBe("all:\n\tmake\tit edited");

  t.tmux("set-hook", "-g", "alert-bell", "set -g @rang yes");
  t.send("touch it");
  await t.waitFor("yes", () => t.tmux("show", "-gqv", "@rang"));
  await t.answer("y");
  await t.waitFor("Touched.");
});
