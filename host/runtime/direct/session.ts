import { streamEntries } from "../../adapters/store/sessions.ts";
import { childController, unlessAborted } from "../../base/abort.ts";
import type { JsonObject } from "../../base/json.ts";
import { type Part, textPart } from "../../core/content.ts";
import type { Flags } from "../../core/entries.ts";
import { fold } from "../../core/fold.ts";
import { SessionError } from "../../core/log.ts";
import { describeLoss } from "../../core/lost-state.ts";
import type { Asker } from "../../core/question.ts";
import { childSessionId, newSessionId } from "../../core/session-id.ts";
import type { Tool, ToolResult } from "../../core/tool.ts";
import type { Call } from "../../gate/call-scope.ts";
import { maySend } from "../../gate/flow/intake.ts";
import { passGateNow } from "../../gate/gate.ts";
import { resolveCall } from "../../gate/resolve.ts";
import { createSchedule } from "../../gate/schedule.ts";
import type { DirectCallOptions, DirectCalls, DirectOrigin, DirectTarget, DirectView } from "../api.ts";
import { createCallScope } from "../create-scope.ts";
import { mergeFlags } from "../run-settings.ts";
import type { Runtime } from "../runtime.ts";
import { type CallLog, openCallLog } from "./call-log.ts";
import { carryResult, carryState, forDirectCall, nothingCarried } from "./carried.ts";
import { earlierInstances } from "./earlier-instances.ts";
import { lendTools, type SessionTools } from "./tools.ts";
import { createTurn } from "./turn.ts";

export async function openDirectCalls(
  runtime: Runtime,
  given: Flags,
  origin: DirectOrigin,
  onClosed: () => void,
): Promise<DirectCalls> {
  const { parent } = origin;
  const session = parent ? childSessionId(parent.session, parent.call) : newSessionId();
  const above = parent && (await fold(streamEntries(await runtime.store(), parent.session)));
  // A direct call cannot stop and be answered later.
  const onAsk = given.onAsk === "wait" ? undefined : given.onAsk;
  const flags = { ...mergeFlags(above?.run.flags ?? {}, given), onAsk };
  const carried = nothingCarried();
  if (above) carryState(carried, above);
  if (origin.sessionless) carried.instances = await earlierInstances(runtime, flags.user);

  const withTools = lendTools(runtime, flags, parent ? { session: parent.session } : { session, user: flags.user });
  const schedule = createSchedule();
  const closing = childController(runtime.closing);
  const underWay = new Set<Promise<unknown>>();
  let opened: Promise<CallLog> | undefined;
  let closed: Promise<void> | undefined;
  let count = 0;

  async function openLog(): Promise<CallLog> {
    const log = await openCallLog(runtime, { session, flags, origin, onBroken: () => (opened = undefined) });
    carryState(carried, log.earlier);
    count = Math.max(count, log.earlier.seq);
    return log;
  }

  async function pass(
    { rules, list, warnOnce }: SessionTools,
    tool: DirectTarget,
    args: JsonObject,
    { signal, ask, log: onLog, onEvent: emit = () => {} }: DirectCallOptions & { signal: AbortSignal },
  ): Promise<ToolResult> {
    opened ??= openLog().catch((error: unknown) => {
      opened = undefined;
      throw error;
    });
    const [log, catalog] = await Promise.all([opened, list()]);
    const journal = await log.openJournal(emit);
    journal.state.flow = carried.flow;
    const turn = createTurn(schedule);
    // An app may hold one call open for news, which must not hold up its others.
    const takeTurn = async () => (parent ? undefined : turn.take(call.readOnly, maySend(scope, call)));
    const askAside: Asker | undefined =
      ask &&
      (async (question, context) => {
        turn.leave();
        const answer = await ask(question, context);
        await takeTurn();
        return answer;
      });
    const parts = { session, journal, signal, emit, warnOnce, rules, catalog, onAsk, ask: askAside };
    const own = await createCallScope(runtime, parts);
    const approvals = { ...own.approvals, grants: () => [...carried.grants, ...own.approvals.grants()] };
    const scope = { ...own, approvals, resultTokens: Infinity };
    const id = `call-${++count}`;
    const resolved: Call =
      typeof tool === "string"
        ? resolveCall(scope, id, tool, args)
        : "fault" in tool
          ? { id, ...tool, args, readOnly: true }
          : { id, name: tool.name, args, tool, readOnly: tool.readOnly };
    const call = { ...resolved, parent: "direct" };
    if (call.tool) call.tool = forDirectCall(call.tool, carried, onLog);
    try {
      await unlessAborted(takeTurn(), signal);
      const result = await passGateNow(scope, call);
      const restarted = carryResult(carried, result);
      // The logged content also has the hooks' note for the model.
      const added = journal.state.calls.get(id)?.finished?.content.slice(result.content.length) ?? [];
      const notes = added.filter((part) => part.type === "text");
      return withNotes(result, restarted ? [...notes, textPart(describeLoss(restarted, true))] : notes);
    } finally {
      carried.grants.push(...journal.state.grants);
      turn.end();
    }
  }

  /** Does some work with the session's tools. Closing aborts it, and waits for it. */
  async function use<Value>(
    wanted: AbortSignal | undefined,
    work: (tools: SessionTools, signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    if (closed) throw new SessionError("closed", `Session ${session} is closed. Connect again.`);
    const { signal, release } = childController(wanted, closing.signal);
    const done = withTools((tools) => work(tools, signal));
    underWay.add(done);
    return done.finally(() => {
      underWay.delete(done);
      release();
    });
  }

  async function close(): Promise<void> {
    closing.abort();
    closing.release();
    await Promise.allSettled(underWay);
    if (!parent) runtime.isolation?.release(session);
    // Every call's own entries are stored or have failed by now, and only the stop can be lost.
    await opened?.then((log) => log.close()).catch(() => {});
    onClosed();
  }

  return {
    session,
    catalog: () => withTools(({ list }) => list()),
    listed: (server) => withTools(({ listServer }) => listServer(server)),
    call: (tool, args, options) =>
      use(options.signal, (tools, signal) => pass(tools, tool, args, { ...options, signal })),
    withView: (wanted, work) =>
      use(wanted, async ({ servers, rules, list }, signal) => {
        const flow = () => ({ sources: carried.flow.sources, knows: (key: string) => carried.flow.urls.has(key) });
        const judge: DirectView["judge"] = async (tool, args) =>
          (await rules.judge(tool, args, [...carried.grants, ...runtime.grants], flow())).verdict;
        const isDenied = (tool: Tool) => rules.toolVerdict(tool) === "deny";
        return work({ servers, catalog: await list(), mask: runtime.mask, isDenied, judge }, signal);
      }),
    close: () => (closed ??= close()),
  };
}

function withNotes(result: ToolResult, notes: Part[]): ToolResult {
  const { content, raw } = result;
  const noted = Array.isArray(raw?.content) ? { ...raw, content: [...raw.content, ...notes] } : raw;
  return { ...result, content: [...content, ...notes], raw: noted };
}
