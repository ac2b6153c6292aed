import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

const DOTENV = { ".env": "ANTHROPIC_API_KEY=dummy-key-of-some-length\n" };

function repository(files = {}) {
  const work = project(files);
  const git = (...args) => execFileSync("git", args, { cwd: work.dir, env: work.env, encoding: "utf8" });
  git("init", "--quiet");
  return { ...work, git };
}

test("after init, git leaves out a .env that is written later", async () => {
  const { run, write, read, git } = repository({ ".gitignore": "dist" });
  expect((await run(["init"])).stdout).toContain("Added .env to");
  write(".env", DOTENV[".env"]);
  git("add", "--all");
  expect(git("ls-files")).toBe(".gitignore\nagent.yaml\n");
  expect(read(".gitignore")).toBe("dist\n.env\n");
});

test("init writes no .gitignore where git ignores .env already, or outside a repository", async () => {
  for (const work of [repository({ ".git/info/exclude": "*.env\n" }), project()]) {
    expect((await work.run(["init"])).code).toBe(0);
    expect(work.exists(".gitignore")).toBe(false);
  }
});

test("init warns of a .env that git tracks, which no .gitignore can help", async () => {
  const { run, git } = repository(DOTENV);
  git("add", ".env");
  expect((await run(["init"])).stderr).toContain("git rm --cached .env");
});

test("check warns of a .env that git would commit, if it holds a secret", async () => {
  const { run, write } = repository({ "agent.yaml": { servers: {} }, ".env": "COLOUR=blue\n" });
  const warns = async () => (await run(["check"])).stderr.includes("git does not ignore");
  expect(await warns()).toBe(false);
  write(".env", DOTENV[".env"]);
  expect(await warns()).toBe(true);
  write(".gitignore", ".env\n");
  expect(await warns()).toBe(false);
});
