/** The recipes for a service. They need systemd-analyze, jq and curl. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { clientOf, TOKENS } from "../drivers/serve/http/support.ts";
import { agentProject, calls, textIn } from "../support/agent.ts";
import { CLI, project, until } from "../support/project.ts";
import { blocks } from "./pages.ts";

const run = promisify(execFile);
const blockWith = (language, text) => blocks(language).find(({ code }) => code.includes(text)).code;
const UNIT = blockWith("ini", "maitre.service");
const settingOf = (name) => new RegExp(`^${name}=(.*)`, "m").exec(UNIT)[1];

test("systemd finds no fault in the unit", async () => {
  const file = project().write("maitre.service", UNIT.replace("/usr/local/bin/maitre", `${process.execPath} ${CLI}`));
  expect((await run("systemd-analyze", ["verify", file])).stderr).not.toContain("maitre");
});

test("the unit's command takes the webhook once, waits for a person, and stops as the unit expects", async () => {
  const ticket = { id: 7, title: 'It says "no"', body: "$(touch made)\n@ticket.json \\" };
  const write = calls(["files__write_file", { path: "triage/7.md", content: "Urgent" }]);
  const files = { "../etc/team.yaml": blockWith("yaml", "# team.yaml"), "ticket.json": JSON.stringify(ticket) };
  const { dir, home, env, start, api, read, exists } = await agentProject([write, "Triaged."], files);
  const secrets = { ADA_TOKEN: TOKENS.alice, TRACKER_TOKEN: TOKENS.bob };
  const command = settingOf("ExecStart").replace("/etc/maitre", `${dir}/../etc`).replace("/srv/team", dir);
  const { child, output, done } = start([...command.split(" ").slice(1), "--port", "0"], {
    cwd: "/",
    env: { ...secrets, MAITRE_TRUST: undefined, MAITRE_STATE_DIR: `${home}/state` },
  });
  const [url] = await until(() => /http:\S+(?=\n)/.exec(output.stdout));

  const script = blockWith("sh", "ticket.json").replace("http://localhost:7433", url);
  const deliver = () => run("sh", ["-ec", script], { cwd: dir, env: { ...env, ...secrets } });
  const { session } = JSON.parse((await deliver()).stdout);
  expect(JSON.parse((await deliver()).stdout)).toEqual({ session });
  const ada = clientOf(url);
  expect(await ada.reaches(session, "waiting")).toMatchObject({ user: "tracker", metadata: { ticket: 7 } });
  expect(textIn(api.requests[0].messages[0])).toContain(`${ticket.title}\n${ticket.body}`);
  await ada.json(`/v1/sessions/${session}/answer`, { accept: true });
  expect([read("triage/7.md"), exists("made"), api.count]).toEqual(["Urgent", false, 2]);

  child.kill("SIGTERM");
  expect(await done).toMatchObject({ code: Number(settingOf("SuccessExitStatus")), stderr: "" });
});
