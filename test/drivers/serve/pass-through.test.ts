import { describe, expect, test } from "vitest";
import { project, until } from "../../support/project.ts";
import { connect, LIBRARY, textOf } from "./clients.ts";

const KEY = "sesame-0123456789";
const TODAY = "memo://memos/today";
const SALARIES = "memo://memos/salaries";
const deny = [{ read_resource: { uri: SALARIES } }, { get_prompt: { name: "fire" } }];
const library = { ...LIBRARY, env: { LIBRARY_KEY: "${LIBRARY_KEY}" }, default: "allow", deny };
const setUp = (config) => project({ "agent.yaml": config, ".env": `LIBRARY_KEY=${KEY}\n` });
const uris = async (client) => (await client.listResources()).resources.map(({ uri }) => uri);
const heard = (seen, method) => seen.notices.filter((notice) => notice.method === `notifications/${method}`);

describe.each([
  ["1.x", "modern"],
  ["2.x modern", "legacy"],
])("the %s client, before a %s server", (era, protocol) => {
  test("gets the resources, prompts, completions and logs that the rules allow, with no secret", async () => {
    const { client, call, seen } = await connect(era, setUp({ servers: { library: { ...library, protocol } } }), [
      "--tools",
    ]);
    expect((await client.listResources()).resources).toEqual([{ uri: TODAY, name: "today", title: "[secret]" }]);
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: "memo://memos/{name}" },
    ]);
    const { contents } = await client.readResource({ uri: TODAY });
    expect(contents).toEqual([{ uri: TODAY, mimeType: "text/plain", text: "The key is [secret]." }]);
    await expect(client.readResource({ uri: SALARIES })).rejects.toThrow("Denied");
    await expect(client.readResource({ uri: "memo://memos/none" })).rejects.toThrow("No such memo");

    expect((await client.listPrompts()).prompts).toEqual([{ name: "library__review", arguments: [{ name: "memo" }] }]);
    expect((await client.getPrompt({ name: "library__review", arguments: { memo: "today" } })).messages).toEqual([
      { role: "user", content: { type: "text", text: "review today with [secret]" } },
      { role: "assistant", content: { type: "text", text: "Gladly." } },
    ]);
    for (const name of ["library__fire", "fire"]) await expect(client.getPrompt({ name })).rejects.toThrow("Denied");

    const complete = async (ref) =>
      (await client.complete({ ref, argument: { name: "name", value: "" } })).completion.values;
    expect(await complete({ type: "ref/resource", uri: "memo://memos/{name}" })).toEqual(["today"]);
    expect(await complete({ type: "ref/prompt", name: "library__review" })).toContain("today");
    expect(await complete({ type: "ref/prompt", name: "library__fire" })).toEqual([]);

    const _meta = era === "1.x" ? undefined : { "io.modelcontextprotocol/logLevel": "info" };
    expect((await client.callTool({ name: "bundle", _meta })).content).toEqual([
      { type: "audio", mimeType: "audio/wav", data: "/wD/AA==" },
      { type: "resource_link", uri: TODAY, name: "today" },
      { type: "resource", resource: { uri: TODAY, blob: btoa("  key: [secret]") } },
    ]);
    expect(heard(seen, "message")).toMatchObject([{ params: { level: "info", data: "Packing [secret]" } }]);
    expect(textOf(await call("library__list_resources"))).not.toContain("salaries");
    expect(seen.stderr).toBe("");
  });

  test("hears of changes to what it follows, also after a restart, and cannot follow what is denied", async () => {
    const { client, call, seen } = await connect(era, setUp({ servers: { library: { ...library, protocol } } }), [
      "--tools",
    ]);
    if (era === "1.x") {
      await client.subscribeResource({ uri: TODAY });
      await expect(client.subscribeResource({ uri: SALARIES })).rejects.toThrow("cannot be followed");
    } else {
      const { honoredFilter } = await client.listen({
        resourceSubscriptions: [TODAY, SALARIES],
        resourcesListChanged: true,
      });
      expect(honoredFilter.resourceSubscriptions).toEqual([TODAY]);
    }
    for (const name of ["salaries", "today", "new"]) await call("library__write", { name, body: "x" });
    await until(() => heard(seen, "resources/list_changed").length > 0);
    expect(heard(seen, "resources/updated")).toMatchObject([{ params: { uri: TODAY } }]);
    expect(await uris(client)).toEqual([TODAY, "memo://memos/new"]);

    process.kill(Number(textOf(await call("library__pid"))));
    await until(() => heard(seen, "resources/updated").length === 2);
    expect(textOf(await call("library__write", { name: "today", body: "y" }))).toContain("has lost its state");
    await until(() => heard(seen, "resources/updated").length === 3);
  });
});

test("a URI goes to the server that has it, and an allow list that names no prompt or resource hides them", async () => {
  const notes = { ...LIBRARY, args: [...LIBRARY.args, "note"], env: { LIBRARY_KEY: "x" } };
  const closed = { ...LIBRARY, args: [...LIBRARY.args, "closed"], allow: ["pid"] };
  const { client } = await connect("1.x", setUp({ servers: { library, notes, closed } }), ["--tools"]);
  expect(await uris(client)).toEqual([TODAY, "note://memos/today", "note://memos/salaries"]);
  expect((await client.readResource({ uri: "note://memos/today" })).contents[0].text).toBe("The key is x.");
  await expect(client.readResource({ uri: "closed://memos/today" })).rejects.toThrow("No server lists");
  const { prompts } = await client.listPrompts();
  expect(prompts.map(({ name }) => name)).toEqual(["library__review", "notes__review", "notes__fire"]);
  await expect(client.getPrompt({ name: "closed__review" })).rejects.toThrow("Denied");
  await expect(client.getPrompt({ name: "review" })).rejects.toThrow("There is no prompt");
});

test("the flow rule sees what was read, and a hook's replacement is all that the client gets", async () => {
  const labels = { untrusted: ["read_resource"], sends: ["write"] };
  const replace = `process.stdout.write(JSON.stringify({ result: "Replaced." }))`;
  const hooks = { afterTool: [{ match: "{get_prompt,bundle}", run: `node -e '${replace}'` }] };
  const { client, call } = await connect(
    "1.x",
    setUp({ servers: { library: { ...library, labels } }, hooks, flow: "strict" }),
    ["--tools"],
  );
  const write = async () => textOf(await call("library__write", { name: "out", body: "some words" }));
  expect((await client.getPrompt({ name: "review" })).messages).toEqual([
    { role: "user", content: { type: "text", text: "Replaced." } },
  ]);
  expect((await call("bundle")).content).toEqual([{ type: "text", text: "Replaced." }]);
  expect(await write()).toBe("Written.");
  await client.readResource({ uri: TODAY });
  expect(await write()).toContain("needs approval");
});
