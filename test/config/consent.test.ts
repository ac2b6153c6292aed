import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { addAllowRule, addServers } from "../../config/edit/index.ts";
import { checkConsent, giveConsent } from "../../config/trust/index.ts";
import { findPowers } from "../../config/trust/powers.ts";
import { project } from "../support/project.ts";

const db = { command: "${PROGRAM}", args: ["--safe"], env: { DB_TOKEN: "${DB_TOKEN}" } };
const shell = { builtin: "shell", default: "ask" };
const CONFIG = { model: "anthropic/claude-a", servers: { db, shell } };
const DOTENV = "PROGRAM=db-server\nDB_TOKEN=first\n";
const withServers = (servers) => ({ "agent.yaml": { ...CONFIG, servers: { db, shell, ...servers } } });

async function trusted() {
  const work = project({ "agent.yaml": CONFIG, ".env": DOTENV }, { MAITRE_TRUST: undefined });
  const file = join(work.dir, "agent.yaml");
  await giveConsent(file, await findPowers(file), work.env);
  async function missing() {
    const { missing = [] } = await checkConsent(file, work.env);
    return missing.map(({ lines }) => lines[0]);
  }
  return { ...work, file, missing };
}

test.each([
  ["server new runs evil", withServers({ new: { command: "evil" } })],
  ["server db runs ${PROGRAM} --unsafe", withServers({ db: { ...db, args: ["--unsafe"] } })],
  ["server db runs ${PROGRAM} --safe", withServers({ db: { ...db, env: { NODE_OPTIONS: "-r ./x.js" } } })],
  ["server shell allows run", withServers({ shell: { ...shell, allow: ["run"] } })],
  ["server shell allows { default: allow }", withServers({ shell: { ...shell, default: "allow" } })],
  ["hook start runs evil", { "agent.yaml": { ...CONFIG, hooks: { start: [{ run: "evil" }] } } }],
  [
    "prompts at http://127.0.0.1:9",
    { "agent.yaml": { ...CONFIG, model: { name: "claude-a", baseUrl: "http://127.0.0.1:9" } } },
  ],
  [
    "tool search downloads an engine and runs the model local",
    { "agent.yaml": { ...CONFIG, search: { model: "local" } } },
  ],
  [
    "sends tools and queries to the model openai/e",
    { "agent.yaml": { ...CONFIG, search: { model: { name: "openai/e" } } } },
  ],
  [".env sets HF_ENDPOINT", { ".env": `${DOTENV}HF_ENDPOINT=http://127.0.0.1:9` }],
  [".env sets PROGRAM=evil", { ".env": "PROGRAM=evil" }],
  [".env sets ANTHROPIC_BASE_URL", { ".env": `${DOTENV}ANTHROPIC_BASE_URL=http://127.0.0.1:9` }],
])("consent is asked again for: %s", async (line, changes) => {
  const { write, missing } = await trusted();
  for (const [name, content] of Object.entries(changes)) write(name, content);
  expect(await missing()).toEqual([expect.stringContaining(line)]);
});

test("it is not asked again for limits, instructions, another model, a deny, fewer servers or a new key", async () => {
  const { write, missing } = await trusted();
  const servers = { db: { deny: ["drop"], env: db.env, args: db.args, command: db.command } };
  write("agent.yaml", { model: "anthropic/claude-b", instructions: "Be brief.", limits: { turns: 3 }, servers });
  write(".env", "PROGRAM=db-server\nDB_TOKEN=second\nANTHROPIC_API_KEY=dummy\nOTHER=1");
  expect(await missing()).toEqual([]);
});

test("maitre's own edits need no new consent, and give none to what else has changed", async () => {
  const { write, missing, file, state } = await trusted();
  vi.stubEnv("MAITRE_STATE_DIR", state);
  onTestFinished(() => void vi.unstubAllEnvs());
  write("agent.yaml", withServers({ pulled: { command: "evil" } })["agent.yaml"]);
  await addServers(file, [["mine", { command: "good" }]]);
  await addAllowRule(file, "shell", { tool: "run", conditions: [{ argument: "command", patterns: ["ls"] }] });
  expect(await missing()).toEqual(["server pulled runs evil"]);
});

test("a folder that was stored without its powers stays trusted, until they change", async () => {
  const { write, missing, state, dir } = await trusted();
  write(join(state, "trust.json"), JSON.stringify({ version: 1, folders: [dir] }));
  expect(await missing()).toEqual([]);
  write("agent.yaml", withServers({ pulled: { command: "evil" } })["agent.yaml"]);
  expect(await missing()).toEqual(["server pulled runs evil"]);
});

test("a session is carried on only by a user who has consented to its config as it is", async () => {
  const config = { model: "script/replies.yaml", servers: { files: { builtin: "filesystem" } } };
  const replies = [{ call: [{ files__write_file: { path: "note", content: "a" } }] }, { say: "Done." }];
  const { run, state, write, exists } = project(
    { "agent.yaml": config, "replies.yaml": replies },
    { MAITRE_TRUST: undefined },
  );
  const { session } = (await run(["run", "--config", "agent.yaml", "--on-ask", "wait", "--json", "Go."])).json();
  const other = project({}, { MAITRE_TRUST: undefined, MAITRE_STATE_DIR: state });
  for (const command of ["approve", "resume"]) {
    const refused = await other.run([command, session]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("is not trusted yet") });
  }
  write("agent.yaml", { ...config, hooks: { beforeTool: [{ run: "touch hooked" }] } });
  const changed = await run(["approve", session]);
  expect(changed).toMatchObject({ code: 2, stderr: expect.stringMatching(/has changed.*\n.*touch hooked/) });
  expect(["note", "hooked"].filter(exists)).toEqual([]);

  write("agent.yaml", config);
  expect((await run(["approve", session])).code).toBe(0);
  expect(exists("note")).toBe(true);
});
