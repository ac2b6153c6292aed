import { expect, test } from "vitest";
import { project } from "../../support/project.ts";

test.runIf(process.platform === "linux")("a quick command's output outlasts its sandbox's SIGTERM", async () => {
  // On a busy machine, a process may wait this long for its first turn.
  const work = project({ "slow.sh": 'trap() { sleep 0.3; builtin trap "$@"; }' });
  const shell = { builtin: "shell", sandbox: true, default: "allow", env: { BASH_ENV: `${work.dir}/slow.sh` } };
  work.write("agent.yaml", { servers: { shell } });
  const { stdout } = await work.run(["call", "shell__run", "command=echo one; echo two > /dev/stderr"]);
  expect(stdout).toContain("one\ntwo\n[exit code 0]");
});
