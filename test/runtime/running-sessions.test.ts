import { expect, test } from "vitest";
import { appTool, calls, collect, latch, testHost, textIn } from "../support/agent.ts";

const warningsIn = (events) => events.filter(({ type }) => type === "warning").map(({ message }) => message);

/** The prompt "Hold" makes a call that lasts until its run is interrupted, and "Write" one that needs approval. */
async function holdingHost(options = {}) {
  const begun = latch();
  const hold = appTool("hold", async (_, { signal }) => {
    begun.open();
    await new Promise((done) => signal.addEventListener("abort", done));
    return "let go";
  });
  const write = appTool("write", () => "written", { readOnly: false });
  const script = { Hold: calls(["app__hold"]), Write: calls(["app__write"]) };
  const reply = ({ messages }) => script[textIn(messages.at(-1)).split("\n").at(-1)] ?? "Done.";
  return { ...(await testHost(reply, { tools: [hold, write], ...options })), begun: begun.opened };
}

test("a session takes one run at a time, and a run after a cancel begins once the last has stopped", async () => {
  const { host, begun } = await holdingHost();
  const first = host.sessions.start("Hold");
  const { session } = first;
  await begun;
  await expect(host.run("More", { session })).rejects.toMatchObject({ code: "in_use" });
  void host.sessions.cancel(session);
  const second = host.sessions.start("More", { session });
  expect([(await first.result).stop, (await second.result).stop]).toEqual(["interrupted", "completed"]);
  expect(host.sessions.find(session)).toBeUndefined();
});

test("an answer carries a waiting session's run on", async () => {
  const { host } = await holdingHost();
  const { session, result } = host.sessions.start("Write", { onAsk: "wait" });
  expect((await result).stop).toBe("waiting");
  expect((await host.sessions.answer(session, { accept: true }).result).stop).toBe("completed");
});

test("a drain interrupts every run, and refuses new ones", async () => {
  const { host, begun, entries } = await holdingHost();
  const { session } = host.sessions.start("Hold");
  await begun;
  await host.sessions.drain();
  expect((await entries(session)).at(-1)).toMatchObject({ type: "stop", reason: "interrupted" });
  await expect(host.run("More")).rejects.toMatchObject({ code: "closed" });
});

test("a listener that throws interrupts its run, which still logs its stop", async () => {
  const { host, entries } = await holdingHost();
  const onEvent = ({ type }) => type === "call" && Promise.reject(new Error("A fault."));
  const { session, result } = host.sessions.start("Hold", { onEvent });
  await expect(result).rejects.toThrow("A fault.");
  expect((await entries(session)).at(-1)).toMatchObject({ type: "stop", reason: "interrupted" });
});

test("the reader of a result can start the session's next run at once", async () => {
  const { host } = await holdingHost();
  let next;
  for await (const { type, session } of host.stream("One"))
    if (type === "result") next = await host.run("Two", { session });
  expect(next.stop).toBe("completed");
});

test("what a session cannot take is a typed error, with no advice for the CLI", async () => {
  const { host } = await holdingHost();
  const { session } = await host.run("One");
  const refused = [
    host.run("Go", { session: "nothing" }),
    host.run(undefined),
    host.sessions.answer(session, { accept: true }).result,
  ];
  expect(await Promise.all(refused.map((run) => run.catch(({ code, message }) => [code, message])))).toEqual([
    ["no_session", "There is no session nothing."],
    ["no_task", "There is no task yet."],
    ["not_waiting", `Session ${session} is not waiting for an answer.`],
  ]);
});

test("a warning reaches each session that it concerns once, and no other run", async () => {
  const agents = { odd: { description: "Has a mistyped tool.", tools: ["app__nothing"] } };
  const { host, begun } = await holdingHost({ config: { agents } });
  const bystander = collect(host.stream("Hold"));
  await begun;
  const first = await collect(host.stream("Go", { agent: "odd" }));
  const again = await collect(host.stream("Go", { session: first.at(-1).session }));
  const other = await collect(host.stream("Go", { agent: "odd" }));
  await host.catalog({ agent: "odd" });
  await host.close();
  const warning = expect.stringContaining('"app__nothing" matches no tool');
  expect([first, again, other, await bystander].map(warningsIn)).toEqual([[warning], [], [warning], []]);
});
