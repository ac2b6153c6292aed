import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createMask } from "../../../host/base/secrets.ts";
import { readArguments } from "../../../host/drivers/chat/commands/prompts.ts";
import { createCompleter } from "../../../host/drivers/chat/input/complete.ts";
import { createDialogs } from "../../../host/drivers/chat/input/dialogs.ts";
import { historyFile, readHistory, remember } from "../../../host/drivers/chat/input/history.ts";
import { mentionDropped } from "../../../host/drivers/chat/input/images.ts";
import { readMentions } from "../../../host/drivers/chat/input/mentions.ts";
import { project, ROOT, tempFolder } from "../../support/project.ts";

test("a question takes no key until the user has stopped typing, and Enter stays with their draft", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const dialogs = createDialogs(
    () => {},
    () => false,
  );
  const answer = dialogs.confirm("Sure?", new AbortController().signal);
  for (const key of "yyy\r") {
    expect(dialogs.handleKey(key)).toBe(false);
    vi.advanceTimersByTime(900);
  }
  vi.advanceTimersByTime(200);
  expect(dialogs.handleKey("\r")).toBe(false);
  vi.advanceTimersByTime(1100);
  expect(dialogs.handleKey("Y")).toBe(true);
  expect([await answer, dialogs.isOpen()]).toEqual([true, false]);
});

test("only an @word that names a file is attached", async () => {
  const { dir } = project({ "a.txt": "one", "文 件": "two", "b.txt": "three", "c.txt": "four" });
  const host = { mask: createMask([]), servers: [], config: { env: { HOME: dir }, secrets: [] } };
  const text = `See @~/a.txt, (@"~/文 件")，看看@~/b.txt。 Not me@~/c.txt, @types/node or @~`;
  const { parts } = await readMentions(text, host);
  expect(parts.map((part) => part.text.split("\n")[1])).toEqual(["one", "two", "three"]);
});

test("a list that fast typing has outrun completes nothing", () => {
  const { applyCompletion } = createCompleter({}, async () => []);
  expect(applyCompletion(["/undo"], 0, 5, { value: "/help " }, "/").lines).toEqual(["/undo"]);
  expect(applyCompletion(["/un"], 0, 3, { value: "/undo " }, "/un").lines).toEqual(["/undo "]);
});

test("a prompt's arguments go by name or in order", () => {
  const prompt = { name: "review", arguments: [{ name: "file" }, { name: "focus" }] };
  expect(readArguments(prompt, '"a b.ts" is x=1 safe')).toEqual({ file: "a b.ts", focus: "is x=1 safe" });
  expect(readArguments(prompt, 'focus="the end" a.ts')).toEqual({ file: "a.ts", focus: "the end" });
  expect(() => readArguments(prompt, "file=a focus=b c")).toThrow("takes: file, focus");
});

test("a history of version 1 opens, and a new one keeps no secret and no repeat", () => {
  expect(readHistory(join(ROOT, "test/fixtures/chat-history-v1.json"))).toEqual(["Fix the typo", "/cost"]);
  const config = { stateFolder: tempFolder(), workspace: "/work", secrets: ["sk-0123456789abcdef"] };
  for (const text of ["again", "use sk-0123456789abcdef", "again"]) remember(config, text);
  expect(readHistory(historyFile(config))).toEqual([expect.stringMatching(/^use (?!sk-0123)/), "again"]);
});

test("without a terminal the chat names the way to do one task", async () => {
  expect(await project().run(["chat"])).toMatchObject({ code: 2, stderr: expect.stringContaining("maitre run") });
});

test("a folder gives its files' names, a range gives its lines, and each is labelled", async () => {
  const files = {
    "src/a b.ts": "1\r\n2\r\n3\r\n4\r\n",
    "src/deep/c.ts": "c\n",
    "src/.gitignore": "*.log",
    "src/x.log": "",
  };
  const { dir } = project(files);
  const host = { mask: createMask([]), servers: [], config: { env: { HOME: dir }, secrets: [] } };
  const { parts, labels } = await readMentions(
    '@~/src, @"~/src/a b.ts":2-3 @"~/src/a b.ts:4-9" @~/src/deep/c.ts',
    host,
  );
  expect(parts.map(({ text }) => text.split("\n").slice(1, -1).join("|"))).toEqual([
    "a b.ts|deep/c.ts",
    "2|3",
    "4",
    "c|",
  ]);
  expect(labels.map((label) => label.replace(dir, ""))).toEqual([
    "/src (the names of 2 files)",
    "/src/a b.ts (lines 2-3 of 4)",
    "/src/a b.ts (lines 4-4 of 4)",
    "/src/deep/c.ts (1 line)",
  ]);
  await expect(readMentions("@~/src/deep/c.ts:5-6", host)).rejects.toThrow("its lines are 1-1");
});

test("a text that the user did not write attaches only the workspace's files", async () => {
  const { dir, home } = project({ "a.txt": "ours", "../home/private.txt": "theirs" });
  const host = { mask: createMask([]), servers: [], config: { workspace: dir, env: { HOME: home }, secrets: [] } };
  const { labels } = await readMentions("", host, { inWorkspace: `@${dir}/a.txt @~/private.txt @${home}` });
  expect(labels).toEqual([`${dir}/a.txt (1 line)`]);
});

test("a dragged image becomes a mention, however the terminal spells its path", () => {
  const { dir } = project({ "my shot.png": "", "b.JPG": "", "c.txt": "" });
  const shot = `${dir}/my shot.png`;
  for (const paste of [shot, `'${shot}' `, `"${shot}"`, shot.replace(" ", "\\ "), `file://${encodeURI(shot)}\r\n`])
    expect(mentionDropped(paste)).toBe(` @"${shot}" `);
  expect(mentionDropped(`'${shot}' ${dir}/b.JPG`)).toBe(` @"${shot}" @${dir}/b.JPG `);
  for (const paste of [`${dir}/c.txt`, `${dir}/none.png`, `wrote ${dir}/b.JPG`, " "])
    expect(mentionDropped(paste)).toBeUndefined();
});

test("a path is tried from the subfolder where the user started, and first if it begins with a dot", async () => {
  const { dir } = project({ "a.txt": "top", "src/a.txt": "near", "src/b.txt": "1\n2\n" });
  const before = process.cwd();
  process.chdir(dir);
  onTestFinished(() => process.chdir(before));
  const config = { workspace: dir, startedIn: join(dir, "src"), env: {}, secrets: [] };
  const labelsOf = async (text, more?) =>
    (await readMentions(text, { mask: createMask([]), servers: [], config }, more)).labels;
  expect(await labelsOf("@a.txt @./a.txt @b.txt:2")).toEqual([
    "a.txt (1 line)",
    "src/a.txt (1 line)",
    "src/b.txt (lines 2-2 of 2)",
  ]);
  expect(await labelsOf("@../a.txt")).toEqual(["a.txt (1 line)"]);
  expect(await labelsOf("", { inWorkspace: "@b.txt" })).toEqual([]);
  const { getSuggestions } = createCompleter({ servers: [], config }, async () => []);
  expect((await getSuggestions(["@b.txt"], 0, 6)).items).toEqual([]);
});
