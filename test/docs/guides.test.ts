import { execFile } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse, parseDocument } from "yaml";
import { CLI, jsonLines, project, ROOT } from "../support/project.ts";
import { blocks } from "./pages.ts";

const FILE_SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const pageOf = (name) => readFileSync(join(ROOT, "docs", name), "utf8");
const squeeze = (text) => text.replace(/ +/g, " ");

function recipe(title) {
  return pageOf("recipes.md")
    .split(/^## /m)
    .find((section) => section.startsWith(title));
}

/** A reader's machine. Its `npm` and `npx` fetch nothing, and give the packages that this project has. */
function reader(files = {}) {
  const place = project(files, { MAITRE_TRUST: undefined });
  const programs = {
    maitre: `exec "${process.execPath}" "${CLI}" "$@"`,
    npx: `shift 2; exec "${process.execPath}" "${FILE_SERVER}" "$@"`,
    npm: "",
  };
  for (const [name, code] of Object.entries(programs))
    chmodSync(place.write(`../bin/${name}`, `#!/bin/sh\n${code}\n`), 0o755);
  symlinkSync(join(ROOT, "node_modules"), join(dirname(place.dir), "node_modules"));
  const env = { ...place.env, PATH: `${join(dirname(place.dir), "bin")}:${place.env.PATH}` };
  let cwd = place.dir;
  let output = "";
  const failedCalls = [];

  async function sh(code) {
    const script = `exec </dev/null 2>&1\n${code}`;
    const ran = await promisify(execFile)("sh", ["-ec", script], { cwd, env }).catch((error) => error);
    expect(ran.code ?? 0, `${code}\n${ran.stdout}`).toBe(0);
    cwd = join(cwd, /&& cd (\w+)/.exec(code)?.[1] ?? ".");
    failedCalls.push(...(ran.stdout.match(/✗ .*/g) ?? []));
    return ran.stdout;
  }

  /** Saves a block that begins with a file's name. Of a config that exists, only the servers shown are replaced. */
  function save(code) {
    const path = join(cwd, /^(?:#|\/\/) (\S+)/.exec(code)[1]);
    if (!existsSync(path)) return place.write(path, code);
    const config = parseDocument(place.read(path));
    for (const [name, server] of Object.entries(parse(code).servers)) config.setIn(["servers", name], server);
    return place.write(path, String(config));
  }

  /** Does what the text's blocks say, in order. Each line of a `text` block must be in the output before it. */
  async function follow(text) {
    for (const [, language, code] of text.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
      if (language === "sh") output = await sh(code);
      if (language === "yaml" || language === "js") save(code);
      if (language === "text")
        for (const line of code.trim().split("\n")) expect(squeeze(output)).toContain(squeeze(line));
    }
    return output;
  }

  return { ...place, sh, follow, failedCalls };
}

const scripted = (path) => ({ name: `script/${path}`, price: { input: 1, output: 1 } });

// `maitre init` writes another starter in a repository, such as the clone where the README leaves a reader.
test.each([
  ["a plain folder", "true"],
  ["a repository", "git init -q"],
])("the walk-through gives the output that it shows, in %s", { timeout: 120_000 }, async (_, setUp) => {
  const { follow, read, sh, failedCalls } = reader();
  await sh(setUp);
  await follow(pageOf("walkthrough.md"));
  expect(failedCalls).toEqual([expect.stringContaining("notes__write_file: Denied.")]);
  expect([read("tour/notes/todo.md"), read("tour/notes/budget.md")]).toEqual(["Buy milk.\n", "Rent: 900\n"]);
  expect(read("tour/report.html")).toContain("notes/budget.md");
});

test("the reviewer takes its config from main, and prints a typed verdict", async () => {
  const verdict = { approved: false, faults: ["a.txt is wrong"] };
  const { follow, sh, write } = reader({
    "review.schema.json": blocks("json").find(({ page }) => page === "docs/recipes.md").code,
  });
  const replies = write("../replies.yaml", [
    { call: [{ files__read_file: { path: "a.txt" } }] },
    { say: JSON.stringify(verdict) },
  ]);
  const [config, job] = recipe("A reviewer in CI").split("Commit both files");
  await follow(config.replace("\nlimits:", `\nmodel: ${JSON.stringify(scripted(replies))}\nlimits:`));
  const commit = "git add . && git -c user.name=A -c user.email=a@example.com commit -qm change";
  await sh(`git init -q && ${commit} && git update-ref refs/remotes/origin/main HEAD`);
  await sh(`echo new > a.txt && echo broken > review.yaml && ${commit}`);
  const output = await follow(job.replace("mktemp -d", "mktemp -d ../job.XXXXXX"));
  expect(JSON.parse(output.slice(output.lastIndexOf("\n{")))).toEqual(verdict);
}, 60_000);

test("the scheduled job writes its digest unasked, by hand and from its crontab line", async () => {
  const { follow, read, sh } = reader({
    "digest.local.yaml": { model: scripted("replies.yaml") },
    "replies.yaml": [{ call: [{ files__write_file: { path: "digests/a.md", content: "News" } }] }, { say: "Done." }],
  });
  await follow(recipe("A scheduled job"));
  expect(read("digests/a.md")).toBe("News");
  const [, line] = /^(?:[\d*-]+ +){5}(.*)/m.exec(blocks("crontab")[0].code);
  // cron takes a percent sign for the end of the command.
  expect(line).not.toContain("%");
  await sh(line.replace("/srv/team", "."));
  expect(jsonLines(read("runs.jsonl"))).toMatchObject(Array(2).fill({ stop: "completed" }));
}, 60_000);

test("the server of the recipe starts, logs and answers", async () => {
  expect(await reader().follow(recipe("Write and debug a server"))).toContain("3 words");
}, 60_000);

test("a mistake in the recipe's server is shown with its cause", async () => {
  const { follow, sh } = reader();
  const [code] = recipe("Write and debug a server").split("Add it, and call it");
  await follow(code.replace("z.string()", "z.strng()"));
  expect(await sh("maitre add words -- node ./words.mjs && ! maitre check")).toContain("strng is not a function");
}, 60_000);

test("a check with no config says that it is of the default one", async () => {
  expect(await reader({ "agents.yaml": "servers: {}" }).sh("maitre check")).toContain("No agent.yaml was found");
}, 60_000);
