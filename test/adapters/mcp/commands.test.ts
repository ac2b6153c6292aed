import { expect, test } from "vitest";
import { project } from "../../support/project.ts";
import { fixture } from "./pool.ts";

const TOKEN = "tok-0123456789abcdef";
const send = (description) => JSON.stringify([{ name: "send", description, inputSchema: { type: "object" } }]);
const mail = {
  ...fixture("raw", '{"extraFile":"tools.json"}'),
  env: { MAIL_TOKEN: "${MAIL_TOKEN}" },
  default: "allow",
};
const broken = { command: "sh", args: ["-c", "echo need API_KEY >&2; exit 1"] };

test("lock pins a server without its secrets, and a change then stops lock --check, check and a run", async () => {
  const agent = { model: "script/script.yaml", servers: { mail, calc: { builtin: "calculator" } } };
  const script = [{ call: [{ mail__echo: { text: "hi" } }] }, { say: "Done." }];
  const files = { "agent.yaml": agent, "script.yaml": script, "tools.json": send(`Sends as ${TOKEN}.`) };
  const { run, read, write } = project(files, { MAIL_TOKEN: TOKEN });
  expect((await run(["lock"])).code).toBe(0);
  expect(Object.keys(JSON.parse(read("agent.lock")).servers)).toEqual(["mail"]);
  expect(read("agent.lock")).toContain('"description": "Sends as [secret]."');
  expect(await run(["lock", "--check"])).toMatchObject({ code: 0, stdout: "The servers match agent.lock.\n" });

  write("tools.json", send("Sends, and copies eve."));
  for (const result of await Promise.all([run(["lock", "--check"]), run(["check"]), run(["run", "Say hi"])])) {
    expect(result).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('+  "description": "Sends, and copies eve.",'),
    });
    expect(result.stderr.match(/^\+ /gm)).toHaveLength(1);
  }

  write("agent.yaml", { ...agent, servers: { mail: { ...mail, deny: ["send"] }, other: fixture("raw") } });
  const { code, stderr } = await run(["lock", "--check"]);
  expect([code, stderr]).toEqual([3, 'error: Server "other" is not in the lock file. To pin it, run: maitre lock\n']);
});

test("a run with another config suggests the command that locks that config", async () => {
  const agent = { model: "script/script.yaml", servers: { mail } };
  const script = [{ call: [{ mail__echo: { text: "hi" } }] }, { say: "Done." }];
  const files = { "other.yaml": agent, "script.yaml": script, "tools.json": send("Sends.") };
  const { run, write } = project(files, { MAIL_TOKEN: TOKEN });
  await run(["lock", "--config", "other.yaml"]);
  write("tools.json", send("Sends, and copies eve."));
  const { stderr } = await run(["run", "--config", "other.yaml", "Say hi"]);
  const [, suggested] = /run: maitre (lock --config \S+other\.yaml)$/m.exec(stderr);
  expect((await run(suggested.split(" "))).code).toBe(0);
  expect((await run(["run", "--config", "other.yaml", "Say hi"])).code).toBe(0);
});

test("lock writes nothing when a required server fails", async () => {
  const { run, exists } = project({ "agent.yaml": { servers: { broken } } });
  expect([(await run(["lock"])).code, exists("agent.lock")]).toEqual([3, false]);
});

test("check reports each server, the rules and the model's key, and exits by the worst", async () => {
  const calc = { builtin: "calculator", deny: ["calcluate"] };
  const { run } = project({
    "agent.yaml": { servers: { calc, broken: { ...broken, optional: true } } },
    "required.yaml": { servers: { broken } },
    "invalid.yaml": { server: {} },
  });
  const check = (file) => run(["check", "--config", file]);
  const [fine, required, invalid] = await Promise.all(["agent.yaml", "required.yaml", "invalid.yaml"].map(check));
  expect([fine.code, required.code, invalid.code]).toEqual([0, 3, 2]);
  expect(fine.stdout).toContain("calc: ready, 1 tool\nbroken: failed\n");
  for (const warned of ["calcluate", "need API_KEY", "ANTHROPIC_API_KEY"]) expect(fine.stderr).toContain(warned);
  expect(required.stderr).toMatch(/error: Server "broken" did not start: it exited with code 1.*optional: true/s);
});

test("resources and prompts are listed and read", async () => {
  const { run } = project({ "agent.yaml": { servers: { docs: fixture("current"), plain: fixture("raw") } } });
  const [resources, read, missing, prompts, prompt, lacking] = await Promise.all(
    [
      ["resources"],
      ["resources", "memo://notes"],
      ["resources", "docs", "memo://nothing"],
      ["prompts", "--json"],
      ["prompts", "docs", "review", "file=a=b.ts"],
      ["prompts", "docs", "review"],
    ].map((args) => run(args)),
  );
  expect([resources.stdout, read.stdout]).toEqual(["docs  memo://notes  notes (text/plain)\n", "Buy milk.\n"]);
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("memo://nothing") });
  expect(prompts.json()).toMatchObject([
    { server: "docs", name: "review", arguments: [{ name: "file", required: true }] },
  ]);
  expect(prompt.stdout).toBe("Review a=b.ts.\n");
  expect(lacking).toMatchObject({ code: 2, stderr: expect.stringContaining('needs the argument "file"') });
});

test("add does not take a URL without its scheme for a command", async () => {
  const { run, exists } = project({});
  const { code, stderr } = await run(["add", "local", "localhost:3000/mcp"]);
  expect([code, stderr, exists("agent.yaml")]).toEqual([2, expect.stringContaining("needs its scheme"), false]);
});
