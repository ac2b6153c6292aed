import { cpSync, renameSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../../config/load.ts";
import { resume } from "../../host/drivers/chat/commands/session.ts";
import { openHost } from "../../host/runtime/host.ts";
import { agentProject } from "../support/agent.ts";
import { startPostgres } from "./services.ts";

test("/resume refuses a session that ran in another folder of the same path", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const { run, dir, env } = await agentProject(["Done."], { "agent.yaml": { state: await postgres.database() } });
  const { session } = (await run(["run", "Go.", "--json"])).json();
  const host = openHost(await loadConfig("agent.yaml", { workspace: dir, env }));
  onTestFinished(host.close);
  vi.stubEnv("HOME", env.HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  const nothing = () => {};
  const transcript = { tell: nothing, close: nothing };
  const chat = { host, flags: {}, resumedFlags: {}, model: {}, transcript, print: nothing, redraw: nothing };

  await resume(chat, session);
  expect(chat.state.session.id).toBe(session);
  renameSync(dir, `${dir}-old`);
  cpSync(`${dir}-old`, dir, { recursive: true });
  await expect(resume(chat, session)).rejects.toThrow(`maitre resume ${session} --here`);
});
