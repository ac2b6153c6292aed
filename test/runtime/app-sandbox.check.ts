import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withFullName } from "../../host/adapters/tools/names.ts";
import { textOf } from "../../host/core/content.ts";
import { testHost } from "../support/agent.ts";
import { ROOT } from "../support/project.ts";

const args = [join(ROOT, "test/adapters/mcp/sandbox-server.mjs"), realpathSync(join(ROOT, "node_modules"))];
const box = { command: "node", args, default: "allow", sandbox: true, shared: true };

test("an app's call gets its own session's sandbox, after a read-only session has used the server", async () => {
  const { host } = await testHost([], { config: { servers: { box } } });
  const direct = await host.directCalls();
  await host.catalog({ readOnly: true });
  const [tool] = await direct.listed("box");
  const { content } = await direct.call(withFullName(tool), { command: "echo > made && echo done" }, {});
  expect(textOf(content)).toBe("done\n");
});
