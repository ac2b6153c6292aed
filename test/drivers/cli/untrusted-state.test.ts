import { expect, it } from "vitest";
import { project } from "../../support/project.ts";

const UNTRUSTED = { MAITRE_TRUST: "" };

it.each(["./kept", "postgres://127.0.0.1:1/agents"])(
  "says that it left out the sessions in %s, for want of consent",
  async (state) => {
    const { run } = project({ "agent.yaml": { state } }, UNTRUSTED);
    for (const command of [
      ["sessions", "--all"],
      ["approve", "3e3b"],
    ]) {
      expect((await run(command)).stderr).toMatch(/agent\.yaml are not searched.*maitre trust.*--config/);
    }
  },
);

it("says nothing of consent when the config keeps its sessions in the usual place", async () => {
  const { run } = project({ "agent.yaml": { servers: { own: { command: "node" } } } }, UNTRUSTED);
  expect((await run(["sessions"])).stderr).toBe("There are no sessions.\n");
});

it("checks and locks a config for a workspace elsewhere", async () => {
  const servers = { files: { builtin: "filesystem", args: ["docs"] } };
  const { run } = project({ "etc/team.yaml": { servers }, "site/docs/a.md": "" });
  const flags = ["--config", "etc/team.yaml", "--workspace", "site"];
  expect([(await run(["check", ...flags])).code, (await run(["lock", ...flags])).code]).toEqual([0, 0]);
});
