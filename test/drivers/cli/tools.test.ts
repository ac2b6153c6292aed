import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

const servers = { files: { builtin: "filesystem" }, sums: { builtin: "calculator" } };

test("tools takes the name of a server or a tool, and then shows the arguments", async () => {
  const { run } = project({ "agent.yaml": { servers } });
  const { stdout } = await run(["tools", "sums"]);
  expect(stdout).toMatch(/^sums__calculate +allow .*expression/m);
  expect(stdout).not.toContain("files__");
  expect((await run(["tools", "read_file", "sums", "--json"])).json().map(({ name }) => name)).toEqual([
    "files__read_file",
    "sums__calculate",
  ]);
  expect(await run(["tools", "file"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "files"'),
  });
});
