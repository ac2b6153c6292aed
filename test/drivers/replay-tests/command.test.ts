import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readRecordings, writeRecordings } from "../../../host/drivers/replay-tests/recording-file.ts";
import { applyChanges } from "../../../host/drivers/replay-tests/workspace-layout.ts";
import { fakeAnthropic } from "../../support/fake-anthropic.ts";
import { project, ROOT, tempFolder, until } from "../../support/project.ts";

const SCRIPTED = {
  "agent.yaml": {
    model: "script/script.yaml",
    servers: { files: { builtin: "filesystem", args: ["."], default: "allow" } },
  },
  "script.yaml": [{ call: [{ files__write_file: { path: "out.txt", content: "hello" } }] }, { say: "It is 1.10 <&>" }],
};

test("finds cases as one, a list or several documents, and leaves other files alone", async () => {
  const { run, exists } = project({
    ...SCRIPTED,
    "one.test.yml": "prompt: One",
    "tests/list.yaml": "- prompt: Same\n  expect: { text: 1.10 }\n- prompt: Same\n",
    "tests/documents.yaml": "# Two\n---\nprompt: A\nexpect: { calls: write_file }\n---\nprompt: 7\n---\n",
    "tests/data.yaml": "prompt: not a case",
    "other/agent.yaml": "{}",
    "other/theirs.test.yaml": "nonsense",
  });
  const missing = await run(["test"]);
  expect([missing.code, missing.stdout]).toEqual([1, expect.stringContaining("no recording of this case")]);
  expect((await run(["test", "--record"])).code).toBe(0);
  expect((await run(["test", "--record", "--filter", "(2)"])).stdout).toContain("1 recorded");
  const { cases, passed } = (await run(["test", "--json"])).json();
  expect(cases.map(({ name, line }) => `${name}:${line}`)).toEqual(["One:1", "A:3", "7:6", "Same:1", "Same (2):3"]);
  expect([passed, exists("out.txt")]).toEqual([5, false]);
  expect((await run(["test", "tests/list.yaml", "tests/list.recording.yaml"])).code).toBe(0);
});

test("recording some cases over a damaged recording is refused, since it would drop the others", async () => {
  const damaged = "<<<<<<< HEAD\nversion: 2\n";
  const { run, read } = project({
    ...SCRIPTED,
    "a.test.yaml": "- prompt: One\n- prompt: Two\n",
    "a.test.recording.yaml": damaged,
  });
  const { code, stderr } = await run(["test", "--record", "--filter", "One"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("would drop the rest")]);
  expect(read("a.test.recording.yaml")).toBe(damaged);
  expect((await run(["test", "--record"])).stdout).toContain("2 recorded");
});

test("reports every mistake in every file with its place, and runs nothing", async () => {
  const { run } = project({
    ...SCRIPTED,
    "a.test.yaml": "prompt: A\nexpect:\n  call: [x]\n---\nexpect: { stop: complete, matches: '(' }\n",
    "b.test.yaml": "- { prompt: B, files: { ../up: x } }\n- { prompt: C, files: nowhere, agent: nobody }\n",
    "c.test.yaml": "# nothing yet\n",
  });
  const { code, stdout, stderr } = await run(["test", "--live"]);
  for (const error of [
    /a.test.yaml:3:3: expect.call: Unknown key "call". Did you mean "?calls/,
    /a.test.yaml:5:1: prompt: This key is missing/,
    /a.test.yaml:5:11: expect.stop: .*Did you mean/,
    /a.test.yaml:5:27: expect.matches\[0\]: This is not a valid/,
    /b.test.yaml:1:16: \[0\].files: Name each file by its path inside/,
    /b.test.yaml:2:16: \[1\].files: .*nowhere is not a folder/,
    /b.test.yaml:2:32: \[1\].agent: There is no agent/,
    /c.test.yaml:1:1: There is no case/,
  ]) {
    expect(stderr).toMatch(error);
  }
  expect([code, stdout]).toEqual([2, ""]);
  for (const args of [["--repeat", "2"], ["--live", "--record"], ["gone.yaml"], []]) {
    expect((await project(SCRIPTED).run(["test", ...args])).code).toBe(2);
  }
});

test("each expectation can fail, with a reason that is also in the JUnit file", async () => {
  const failing = [
    [{ calls: ["files__writefile"] }, "No tool is called files__writefile. Did you mean"],
    [{ calls: ["write_file", "write_file"] }, "Expected a call to write_file"],
    [{ calls: [{ write_file: { path: "*.md" } }] }, 'path="out.txt" content="hello" (ok)'],
    [{ calls: [] }, "Expected no calls"],
    [{ notCalls: "files__*" }, "Expected no call to files__*"],
    [{ denied: "write_file" }, "Expected a refused call"],
    [{ text: ["It", "two"] }, 'Expected "two" in the answer'],
    [{ notText: "1.10" }, 'Expected no "1.10"'],
    [{ matches: "^1" }, "to match /^1/"],
    [{ stop: "max_turns" }, "but it was completed"],
    [{ maxTurns: 1 }, "it took 2"],
    [{ files: { "out.txt": "bye" } }, 'It holds: "hello"'],
    [{ files: { "out.txt": false } }, "Expected no out.txt"],
    [{ files: { gone: true } }, "Expected gone to exist"],
  ];
  const passing = { name: "bell \x07", prompt: "Go.", expect: { notCalls: "files__delte", maxCost: 0 } };
  const cases = [...failing.map(([wanted]) => ({ prompt: "Go.", expect: wanted })), passing];
  const { run, read } = project({ ...SCRIPTED, "a.test.yaml": cases });
  const done = await run(["test", "--live", "--json", "--junit", "out/junit.xml"]);
  const results = done.json().cases;
  expect(results.map(({ failures }) => failures)).toEqual([
    ...failing.map(([, why]) => [expect.stringContaining(why)]),
    [],
  ]);
  expect(results.at(-1).notes).toEqual([expect.stringContaining("No tool is called files__delte")]);
  expect(done.code).toBe(1);
  const xml = read("out/junit.xml");
  expect(xml).toContain('<testsuite name="a.test.yaml" tests="15" failures="14"');
  expect(xml).toContain('<testcase name="bell \\x07"');
  expect(xml).toContain("1.10 &#60;&#38;&#62;");
});

test("--repeat gives the pass rate, turns and cost", async () => {
  const api = await fakeAnthropic(["yes", "no", "yes", "yes", "yes"]);
  onTestFinished(api.close);
  const { run, exists } = project(
    {
      "agent.yaml": {},
      "a.test.yaml": { prompt: "Well?", expect: { text: "yes" } },
      "b.yaml": { prompt: "Well?", expect: { maxCost: 0 } },
    },
    api.env,
  );
  const { code, stdout } = await run(["test", "a.test.yaml", "--live", "--repeat", "4"]);
  expect(stdout).toMatch(/pass rate 3\/4 \(75%\) · mean 1 turn · \$0.00\d+/);
  expect(stdout).toContain('In 1 run: Expected "yes"');
  expect([code, exists("a.test.recording.yaml")]).toEqual([1, false]);
  expect((await run(["test", "b.yaml", "--live"])).stdout).toContain("Expected a cost of at most $0, but it was $0.00");
});

test("a failed or interrupted recording keeps the old one, and leaves no workspace", async () => {
  const api = await fakeAnthropic(["Fine.", { error: { status: 400 } }, { text: "Slow", hold: new Promise(() => {}) }]);
  onTestFinished(api.close);
  const { run, start, read } = project({ "agent.yaml": {}, "a.test.yaml": { prompt: "Go." } }, api.env);
  await run(["test", "--record"]);
  const before = read("a.test.recording.yaml");
  const failed = await run(["test", "--record"]);
  expect([failed.code, failed.stdout]).toEqual([1, expect.stringContaining("It was not recorded")]);

  const { child, done } = start(["test", "--record"]);
  await until(() => api.count === 3);
  const [, workspace] = /The workspace is (\S+)/.exec(JSON.stringify(api.requests[2].system));
  expect(existsSync(workspace)).toBe(true);
  child.kill("SIGINT");
  expect([(await done).code, existsSync(workspace), read("a.test.recording.yaml")]).toEqual([130, false, before]);
});

test("a version 1 recording opens, and any text in one survives", () => {
  const { recordings } = readRecordings(join(ROOT, "test/fixtures/cases-v1.recording.yaml"));
  expect(recordings[0].calls.map(({ tool }) => tool)).toEqual(["read_file", "write_file"]);
  expect(recordings[0].conversations[0].turns).toHaveLength(3);
  const file = join(tempFolder(), "a.recording.yaml");
  for (const name of [" \n \n", "a\r\nb\r", "\0\x1b[0m\ud800", "\ufeffa\n---\n\tb\n\n", "\u2028\x85\ufffd"]) {
    writeRecordings(file, [{ ...recordings[0], name }]);
    expect(readRecordings(file).recordings[0].name).toBe(name);
  }
});

test("a recording's changes to the workspace cannot reach outside it", () => {
  const [workspace, outside] = [tempFolder(), project({ kept: "kept" }).dir];
  const up = `../../${outside}`;
  applyChanges(workspace, {
    door: `link to ${outside}`,
    "door/new": "file",
    "door/kept": "gone",
    [`${up}/kept`]: "gone",
    ".": "gone",
    "a/..": "gone",
  });
  expect([readdirSync(outside), readFileSync(join(outside, "kept"), "utf8")]).toEqual([["kept"], "kept"]);
  expect(readdirSync(workspace)).toEqual(["door"]);
});

test("a case is said to have begun in an empty folder only if it has neither files nor a setup", async () => {
  const failing = { prompt: "Go.", expect: { text: "absent" } };
  const { run } = project({
    ...SCRIPTED,
    "script.yaml": [{ call: [{ files__read_file: { path: "missing" } }] }, { say: "Done." }],
    "a.test.yaml": [failing, { ...failing, setup: "touch made" }],
  });
  const { stdout } = await run(["test", "--live"]);
  expect([stdout.match(/FAIL/g).length, stdout.match(/began in an empty folder/g).length]).toEqual([2, 1]);
});

test("a case's setup makes its repository before the servers start, and a replay does without it", async () => {
  const probe = { command: "sh", args: ["-c", "test -d .git && touch saw-git"], optional: true };
  const { run, write, read } = project({
    ...SCRIPTED,
    "agent.yaml": { ...SCRIPTED["agent.yaml"], servers: { ...SCRIPTED["agent.yaml"].servers, probe } },
    "tool.txt": "installed",
    "a.test.yaml": {
      prompt: "Go.",
      setup: 'git init -q; cp "$MAITRE_PROJECT/tool.txt" .; echo "ran$ANTHROPIC_API_KEY" >> "$MAITRE_PROJECT/runs"',
      expect: { files: { "tool.txt": "installed", "saw-git": true } },
    },
  });
  const env = { ANTHROPIC_API_KEY: "a-key-of-the-model", GIT_DIR: join(tempFolder(), "theirs") };
  const recorded = await run(["test", "--record"], { env });
  expect([recorded.code, recorded.stdout]).toEqual([0, expect.stringContaining('optional server "probe" failed')]);
  const replayed = await run(["test"]);
  expect([replayed.code, replayed.stdout]).toEqual([0, expect.not.stringContaining("starting files have changed")]);
  expect([read("runs"), existsSync(env.GIT_DIR)]).toEqual(["ran\n", false]);

  const recording = read("a.test.recording.yaml");
  write("a.test.yaml", { prompt: "Go.", setup: "echo no lock file >&2; exit 3" });
  const failed = await run(["test", "--record"]);
  expect([failed.code, failed.stdout]).toEqual([1, expect.stringMatching(/setup ended with 3\.\s+no lock file/)]);
  expect(read("a.test.recording.yaml")).toBe(recording);
});
