import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { MODES } from "../../../host/core/mode.ts";
import { createRules } from "../../../host/gate/rules/index.ts";
import { createSurroundings } from "../../../host/runtime/surroundings.ts";
import { ROOT } from "../../support/project.ts";
import { rulesFor, toolOf } from "./support.ts";

const STARTER = parse(readFileSync(join(ROOT, "agent.yaml"), "utf8")).servers;
const FILES = {
  ".git/config": "[core]\nhooksPath = .husky/_\n",
  ".env": "A=1",
  "src/a.ts": "",
  "src/.env.local": "A=2",
  "bare/HEAD": "",
  "large.bin": Buffer.alloc(21 * 1024 * 1024),
};
const files = (name) => toolOf(name, { server: "files", readOnly: name === "read_file" });
const RUN = toolOf("run", { server: "shell", properties: { command: {}, cwd: { default: "." } } });

/** The starter's rules, with some replaced. Neither git nor a sandbox is run: `modes.check.ts` does that. */
async function setUp({ whyNot = undefined, ...more } = {}) {
  const servers = { files: { ...STARTER.files, ...more.files }, shell: { ...STARTER.shell, ...more.shell } };
  const place = await rulesFor({}, { files: FILES, links: { out: "../home" }, settings: { servers } });
  const surroundings = {
    ...createSurroundings(place.config, undefined),
    whyNoSandbox: async () => whyNot,
    filesInDiff: async () => ["src/a.ts"],
  };
  const rulesIn = (mode, config = place.config) =>
    createRules(config, { readOnly: false, modes: { current: () => mode, surroundings } });
  const judge = (mode, tool, args, grants = []) => rulesIn(mode).judge(tool, args, grants);
  const short = ({ verdict, sandboxed }) => (sandboxed ? "sandbox" : verdict);
  const inEach = async (tool, args) =>
    (await Promise.all(MODES.map((mode) => judge(mode, tool, args)))).map(short).join(" ");
  return { ...place, rulesIn, judge, inEach };
}

test("what each of plan, ask, edit and auto does with a call", async () => {
  const shell = { allow: [...STARTER.shell.allow, { run: { command: "make" } }], ask: [{ run: { command: "rm *" } }] };
  const { inEach } = await setUp({ shell, files: { ask: [{ "*": { path: "db/**" } }] } });
  const write = (path) => [files("write_file"), { path }];
  const run = (command, more = {}) => [RUN, { command, ...more }];
  const table = {
    "allow allow allow allow": [[files("read_file"), { path: "src/a.ts" }]],
    "deny ask allow allow": [
      write("src/new/b.ts"),
      [files("move"), { source: "src/a.ts", destination: "b.ts" }],
      [files("delete"), { path: "src/a.ts" }],
    ],
    "deny ask ask allow": [[files("delete"), { path: "bare" }], write("large.bin")],
    "deny ask ask ask": [
      ...["../a", "out/a", "agent.yaml", "db/a", ".git/config", "src/.git/config", ".husky/pre-commit"].map(write),
      [files("move"), { source: "src/a.ts", destination: "../a.ts" }],
      [toolOf("send", { server: "other" }), { path: "src/a.ts" }],
      run("rm a"),
      run("echo a > agent.yaml"),
      run("$program a"),
      run("npm install", { outside_sandbox: true }),
    ],
    "allow allow allow sandbox": [run("git status"), run("ls", { cwd: "src" })],
    "allow allow allow ask": [run("git status", { outside_sandbox: true })],
    "deny ask ask sandbox": [run("npm test"), run("ls && touch a")],
    "deny allow allow allow": [run("make")],
    "deny deny deny deny": [run("sudo ls")],
  };
  for (const [expected, list] of Object.entries(table)) {
    for (const [tool, args] of list) expect([args, await inEach(tool, args)]).toEqual([args, expected]);
  }
});

test("default: deny holds in every mode, and plan runs no command that the rules would ask about", async () => {
  const strict = await setUp({ files: { default: "deny" }, shell: { default: "deny" } });
  expect(await strict.inEach(files("write_file"), { path: "a" })).toBe("deny deny deny deny");
  expect(await strict.inEach(RUN, { command: "npm test" })).toBe("deny deny deny deny");
  const bare = await setUp({ shell: { allow: [] } });
  expect(await bare.inEach(RUN, { command: "ls" })).toBe("ask ask ask sandbox");
});

test("with no sandbox, a command in auto mode asks, and says why", async () => {
  const { judge } = await setUp({ whyNot: "bwrap is missing." });
  const reason = expect.stringContaining("since bwrap is missing.");
  expect(await judge("auto", RUN, { command: "npm test" })).toMatchObject({ verdict: "ask", reason });
});

test("the starter runs commands that only look, and none that writes, runs a program or shows a hidden file", async () => {
  const { judge } = await setUp();
  const looking = `pwd; ls; ls -la; ls -l src; git status; git status --short -b; git diff; git diff --stat HEAD~1
    git diff --cached -- src/a.ts; git --no-pager log --oneline -n 5; git log -3 '--format=%h %s' -- src
    git branch --show-current; cd src && git diff a.ts; git log | head -20; ls | grep -i a | wc -l; ls 2>&1 && echo ok`;
  const others = `git diff --output=a; git diff --out=a; git log --output a; git diff --ext-diff; git diff --textconv
    git -c core.pager=x log; git log --show-signature; git log --format=%GG; git log -p; git log -S key
    git diff --no-index .env /dev/null; git diff .env; git diff /etc/passwd /dev/null; git diff HEAD:.env HEAD:a
    git diff --stat -p -- src/.env.local; cd src && git diff .env.local; git status -v; git show HEAD; git branch new
    git branch -D old; cat .env; head .env; grep -r A; grep A .env; grep -f .env; sort -o a; ls | uniq - a; ls > a
    cat < .env; ls ..; ls out; ls ~; ls *; ls $HOME; cd; cd -; cd .. && ls; cd out && ls; cd bare && git status
    GIT_DIR=bare git status; ./ls; env ls; ls $(touch a); 'git status'; git diff -O.env; ls && touch a`;
  for (const [lines, expected] of [
    [looking, "allow allow"],
    [others, "ask deny"],
  ]) {
    for (const command of lines.split(/; |\n +/)) {
      const verdicts = await Promise.all(["ask", "plan"].map((mode) => judge(mode, RUN, { command })));
      expect([command, verdicts.map(({ verdict }) => verdict).join(" ")]).toEqual([command, expected]);
    }
  }
});

test("an approval offers a command's prefix, but none that grants everything", async () => {
  const { judge } = await setUp();
  const prefixOf = async (command) => (await judge("ask", RUN, { command })).prefix?.rule.conditions[0].patterns.join();
  const offered = {
    "npm test -- src/*.ts": "npm test *",
    "cd src && npm run build 2>&1 | tail -5": "npm run build *",
    "git add . && git commit -m 'a b'": "git add *,git commit *",
    "uv run python -m pytest -x": "uv run python -m pytest *",
    "PYTHONPATH=src CI=1 python -m pytest -x": "PYTHONPATH=src CI=1 python -m pytest *",
    "node scripts/a.mjs 1": "node scripts/a.mjs *",
    "npx vitest run && touch a": "npx vitest *,touch a",
  };
  for (const [command, prefix] of Object.entries(offered)) expect(await prefixOf(command)).toBe(prefix);
  const none = `bash -c 'npm test'; sh; python -c 1; node -e 1; env npm test; xargs ls; npx evil; npm exec a; uv run a
    npm run; git -c a=b commit; git config a b; docker run a; rm a; find . -name a; A=1 npm test; npm test > a; 'npm test'
    CI=$A npm test; CI=* npm test; CI=1 NODE_OPTIONS=a npm test`;
  for (const command of none.split(/; |\n +/)) expect([command, await prefixOf(command)]).toEqual([command, undefined]);
});

test("a granted prefix covers further words, and does not lift an ask rule", async () => {
  const { judge } = await setUp({ shell: { ask: [{ run: { command: "git commit --amend" } }] } });
  const { prefix } = await judge("ask", RUN, { command: "git commit -m a" });
  const under = async (command) => (await judge("ask", RUN, { command }, [prefix])).verdict;
  expect(await Promise.all(["git commit -a", "git commit --amend", "git push"].map(under))).toEqual([
    "allow",
    "ask",
    "ask",
  ]);
});

test("no mode lets through a call that a deny matches, or runs unasked one that an ask matches", async () => {
  const { config, rulesIn } = await setUp();
  const pick = (...choices) => fc.constantFrom(...choices);
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
  // Each pattern has a value that it is known to match, so the test does not ask the rules what matches.
  const commands = pick(["ls *", "ls -la"], ["git status", "git status -s"], ["npm *", "npm test"], ["cd *", "cd src"]);
  const paths = pick(["src/**", "src/a.ts"], ["*.md", "./a.md"], ["**/b", "src/../c/b"]);
  const ruleOn = (argument, patterns) => ({ tool: "*", conditions: [{ argument, patterns }] });
  const onCommand = fc
    .tuple(commands, pick("%", "% | head", "pwd && %", "echo $(%)"), fc.boolean())
    .map(([[pattern, text], form, outside_sandbox]) => ({
      tool: RUN,
      args: { command: form.replace("%", text), outside_sandbox },
      rule: ruleOn("command", [pattern]),
    }));
  const onPath = fc
    .tuple(paths, pick("write_file", "edit_file", "delete", "read_file"))
    .map(([[pattern, path], name]) => ({ tool: files(name), args: { path }, rule: ruleOn("path", [pattern]) }));
  const anyRule = pick({ tool: "*", conditions: [] }, ruleOn("command", ["@read-only", "*"]), ruleOn("path", ["**"]));
  const others = fc.record({
    allow: fc.option(some(anyRule), { nil: undefined }),
    default: pick("allow", "ask", "auto"),
  });
  const property = fc.asyncProperty(fc.oneof(onCommand, onPath), others, some(anyRule), async (call, rest, granted) => {
    const grants = granted.map((rule) => ({ server: call.tool.origin.server, rule, isPrefix: true }));
    for (const mode of MODES) {
      const under = async (lists) => {
        const servers = config.servers.map((server) => ({ ...server, rules: { ...rest, ...lists } }));
        return (await rulesIn(mode, { ...config, servers }).judge(call.tool, call.args, grants)).verdict;
      };
      expect(await under({ deny: [call.rule], ask: [] })).toBe("deny");
      expect(await under({ deny: [], ask: [call.rule] })).not.toBe("allow");
    }
  });
  await fc.assert(property, { seed: 16, numRuns: Number(process.env.MAITRE_TEST_RUNS ?? 80) });
});
