import { expect, test } from "vitest";
import { parse } from "yaml";
import { project } from "../support/project.ts";

const config = `model: script/replies.yaml
servers:
  shell:
    builtin: shell
    allow:
      - run: { command: git status }
    deny:
      - run: { command: "touch *" }
    default: ask
  files:
    builtin: filesystem
    deny: [delete]
hooks:
  beforeTool: [{ run: touch hooked }]
`;

test("explain gives the verdict, the rule and its line, and runs nothing", async () => {
  const { run, exists } = project({ "agent.yaml": config });
  const explain = (...args) => run(["explain", "shell__run", ...args]);
  const [denied, asked, readOnly] = await Promise.all([
    explain('{"command": "cd . && touch x"}'),
    explain("command=git status; mkdir x", "--json"),
    explain("command=git status", "--read-only", "--json"),
  ]);
  expect(denied.code).toBe(0);
  expect(denied.stdout).toContain('deny\nrule:   deny: run: { command: "touch *" }\nfrom:   agent.yaml:8\n');
  expect(denied.stdout).toContain('Otherwise allowed: run: { command: "git status" }');
  expect(asked.json()).toMatchObject({ verdict: "ask", line: 9, grant: 'run: { command: ["git status", "mkdir x"] }' });
  expect(readOnly.json()).toMatchObject({ verdict: "deny", rule: "--read-only" });
  expect(["x", "hooked"].filter(exists)).toEqual([]);
});

test("explain says when a tool or its arguments are wrong", async () => {
  const { run } = project({ "agent.yaml": config });
  const [unknown, unfit] = await Promise.all([run(["explain", "run"]), run(["explain", "shell__run", "cmd=touch x"])]);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "shell__run"?') });
  expect(unfit.stderr).toMatch(/would be refused before the rules saw it.*"command"/);
  expect(unfit.stdout).not.toContain("allow:");
});

test("explain suggests a denied tool for a name that is short or misspelt", async () => {
  const { run } = project({ "agent.yaml": config });
  for (const name of ["delete", "files__delte"]) {
    const { code, stderr } = await run(["explain", name, "path=a"]);
    expect(code).toBe(2);
    expect(stderr).toContain('Did you mean "files__delete"?');
  }
});

test("tools shows each tool's verdict", async () => {
  const { stdout } = await project({ "agent.yaml": config }).run(["tools"]);
  for (const row of [/shell__run +depends/, /files__glob +allow/, /files__move +ask/, /files__delete +deny/]) {
    expect(stdout).toMatch(row);
  }
});

test("with nobody there, a run shows all of what waits, or the rule that would allow it", async () => {
  const content = `${"a".repeat(200)}\x1b[2J the end\n`;
  const replies = [{ call: [{ files__write_file: { path: "note", content } }] }, { say: "Done." }];
  const { run, write, read } = project({ "agent.yaml": config, "replies.yaml": replies });
  const [waiting, refused] = await Promise.all(["wait", "deny"].map((mode) => run(["run", "--on-ask", mode, "Go."])));
  expect(waiting).toMatchObject({ code: 5, stderr: expect.stringContaining(`+${"a".repeat(200)}\\x1b[2J the end`) });

  const [, command, yaml] = /To see why: maitre (.*)\n.*\n([\s\S]*)/.exec(refused.stderr);
  expect((await run(command.split(" "))).stdout).toContain("[deny by flag, default: auto");
  const { files } = parse(yaml).servers;
  expect(files).toEqual({ allow: [{ write_file: { path: "note" } }], default: "auto" });
  const mended = parse(config);
  Object.assign(mended.servers.files, files);
  write("agent.yaml", mended);
  await run(["run", "Go."]);
  expect(read("note")).toBe(content);
});

test.each([
  ["write_fiel", ["check"], 0],
  ["write_fiel", ["check", "--strict"], 2],
  ["write_file", ["check", "--strict"], 0],
])("with a deny on %s and no key, %j exits %i", async (tool, args, expected) => {
  const { run } = project({ "agent.yaml": { servers: { files: { builtin: "filesystem", deny: [tool] } } } });
  expect((await run(args)).code).toBe(expected);
});
