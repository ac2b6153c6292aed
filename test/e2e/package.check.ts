import { execFile } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { project, ROOT, tempFolder } from "../support/project.ts";

const exec = promisify(execFile);

/** A repository that holds the working tree, so that building it cannot disturb the `dist` that other checks run. */
async function repository() {
  const folder = tempFolder();
  const { stdout } = await exec("git", ["ls-files", "-zco", "--exclude-standard"], { cwd: ROOT });
  for (const name of stdout.split("\0").filter(Boolean)) cpSync(join(ROOT, name), join(folder, name));
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm copy";
  await exec("sh", ["-c", commit], { cwd: folder });
  return folder;
}

async function tarball() {
  const folder = await repository();
  await exec("sh", ["-c", "npm ci && npm pack"], { cwd: folder });
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".tgz")),
  );
}

const SCRIPT = [
  { call: [{ files__grep: { pattern: "pears" } }, { run_code: { code: "return 6 * 7" } }] },
  { call: [{ shell__run: { command: "echo made > made.txt" } }] },
  { say: "Done." },
];
const CONFIG = {
  model: "script/script.yaml",
  codeMode: true,
  servers: { files: { builtin: "filesystem" }, shell: { builtin: "shell", default: "allow" } },
};

test.each([
  ["npm pack's tarball", tarball],
  ["a git URL", async () => `git+file://${await repository()}`],
])("installed from %s, the command and the library run a task with the bundled servers", async (_, source) => {
  const { dir, env, write, read } = project({ "agent.yaml": CONFIG, "script.yaml": SCRIPT, "a.txt": "pears" });
  write("package.json", "{}");
  await exec("npm", ["install", "--no-audit", "--no-fund", await source()], { cwd: dir });
  expect(readdirSync(join(dir, "node_modules"))).not.toEqual(
    expect.arrayContaining([expect.stringMatching(/^pg|temporal/)]),
  );

  const { stdout, stderr } = await exec("sh", ["-c", "node_modules/.bin/maitre run -v Go on </dev/null"], {
    cwd: dir,
    env,
  });
  expect([stdout, read("made.txt")]).toEqual(["Done.\n", "made\n"]);
  expect(stderr).toMatch(/✓ files__grep: .*a\.txt[\s\S]*✓ run_code: 42/);

  write(
    "main.mjs",
    `import { createAgent } from "maitre";
    const agent = await createAgent("agent.yaml");
    for await (const event of agent.stream("Go on.")) if (event.type === "call_result") console.log(event.status);
    await agent.close();`,
  );
  expect((await exec(process.execPath, ["main.mjs"], { cwd: dir, env })).stdout).toBe("ok\nok\nok\n");

  write("cluster.yaml", { state: "postgres://127.0.0.1:1/agents" });
  for (const command of [["sessions"], ["serve", "http", "--port", "0"]]) {
    await expect(
      exec("node_modules/.bin/maitre", [...command, "--config", "cluster.yaml"], { cwd: dir, env }),
    ).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining("npm install pg") });
  }
});
