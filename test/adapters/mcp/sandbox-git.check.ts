import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

const FILES = { builtin: "filesystem", args: [".", "--hide", ".env", "--hide", "secrets"] };

/** Runs one command in `auto` mode, in a repository that has a changed file, a new one and hidden ones. */
async function inRepository(setup, command) {
  const place = project({
    "agent.yaml": { model: "script/steps.json", servers: { shell: { builtin: "shell" }, files: FILES } },
    "steps.json": JSON.stringify([{ call: [{ shell__run: { command } }] }, { say: "Done." }]),
    ".env": "KEY=hush",
    "secrets/key [1]": "hush",
  });
  const sh = (line) => execFileSync("sh", ["-ec", line], { cwd: place.dir, env: place.env, encoding: "utf8" });
  sh(`git init -qb main; git config user.name a; git config user.email a@example.com
    echo 1 > a; git add a steps.json; git commit -qm First; ${setup}; echo 2 > a; echo 1 > new`);
  const flags = ["--config", "agent.yaml", "--mode", "auto", "--output-format", "stream-json"];
  const { stdout } = await place.run(["run", ...flags, "Go."]);
  const events = stdout.trim().split("\n");
  const { text } = events.map((line) => JSON.parse(line)).find((event) => "durationMs" in event);
  return { sh, text };
}

test.each([
  ["with excludes of its own", "echo mine > .git/info/exclude; touch mine"],
  ["with no exclude file", "rm -rf .git/info"],
  ["whose .git is a file", "git init -q --separate-git-dir=.store; echo .store > .store/info/exclude"],
])("stash, clean and add work in a repository %s, and pass over what is protected", async (_, setup) => {
  const command = "git stash -qu && test ! -e new && git clean -fd && git stash pop -q && git add -A";
  const { sh, text } = await inRepository(setup, command);
  expect(text).toBe("[exit code 0]");
  expect(sh("git status --short")).toBe("M  a\nA  new\n?? .env\n?? agent.yaml\n?? secrets/\n");
});

test("the tracked files of a hidden folder are not committed as deleted", async () => {
  const { sh } = await inRepository("git add secrets; git commit -qm Key", "git add -A; git commit -qam Next");
  expect(sh("git show --name-status --format=%s")).toBe("Next\n\nM\ta\nA\tnew\n");
});

test("a tracked hidden file stops git before it changes anything, and the result says why", async () => {
  const { sh, text } = await inRepository("git add .env; git commit -qm Key", "git add -A || git stash");
  expect(text).toContain("[The sandbox hides .env from git. Give git only the paths");
  expect(sh("git diff --cached; git stash list; cat a")).toBe("2\n");
});

test("the result names the read-only file at which git stopped", async () => {
  const { text } = await inRepository("git add agent.yaml; git commit -qm Config; echo >> agent.yaml", "git stash");
  expect(text).toContain("[The sandbox keeps git from changing agent.yaml. Git may have done the rest");
});

test.each([
  "ln -sf ../../.env .git/info/exclude",
  "mv .git/info old; mv secrets/* secrets/exclude; ln -s ../secrets .git/info",
])("a hidden file is not shown through the excludes after %s", async (setup) => {
  const { text } = await inRepository(`${setup}; echo "cat .git/info/exclude; echo ran" > show`, "sh show");
  expect([text.includes("ran\n"), text.includes("hush")]).toEqual([true, false]);
});
