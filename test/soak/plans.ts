/** What a run does and what goes wrong in it, as plain data that follows from the seed. */
import fc from "fast-check";

const { array, boolean, constant, constantFrom, integer, oneof, record } = fc;
const mostly = (usual, weight, rare) => oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });

const serverFault = constantFrom(
  ...["crash", "tear", "hang", "leaveChild", "refuseToEnd"],
  ...["floodStdout", "floodStderr", "floodProgress", "floodChanges", "floodResult"],
);

const refusal = (status) => ({ error: { status, headers: { "retry-after": "0" } } });
const modelFault = oneof(
  constantFrom(refusal(529), refusal(429), refusal(500), refusal(401), { raw: "data: {not JSON\n\n" }),
  record({
    break: record({
      how: constantFrom("reset", "end", "error", "stall"),
      at: constantFrom("start", "thinking", "text", "input", "call", "end"),
    }),
  }),
);

/** A turn is a list of calls. `send` needs approval, and a script or a subagent makes calls of its own. */
function turns(fault) {
  const plain = (...tools) => record({ tool: constantFrom(...tools), fault });
  const some = (item, maxLength) => array(item, { minLength: 1, maxLength });
  const script = record({ tool: constant("script"), calls: some(plain("read", "write"), 3) });
  const subagent = record({ tool: constant("subagent"), turns: some(some(plain("read", "write", "send"), 2), 2) });
  const call = mostly(plain("read", "read", "write", "write", "send"), 12, mostly(subagent, 2, script));
  return array(some(call, 3), { minLength: 2, maxLength: 4 });
}

/** It is sent `ms` after the process has printed so many events. With none, that counts from its start. */
const signal = (...names) =>
  record({ name: constantFrom(...names), events: integer({ min: 1, max: 30 }), ms: integer({ min: 0, max: 8 }) });
const killAtStart = record({ name: constant("SIGKILL"), events: constant(0), ms: integer({ min: 0, max: 400 }) });

const setting = {
  provider: constantFrom("anthropic", "anthropic", "openai"),
  compacts: boolean(),
  approval: mostly(constantFrom("allow", "allow", "deny"), 7, constant("wait")),
};

const KINDS = {
  faults: record({
    ...setting,
    turns: turns(mostly(constant("none"), 6, serverFault)),
    modelFaults: array(mostly(constant(undefined), 4, modelFault), { minLength: 6, maxLength: 6 }),
    signals: mostly(constant([]), 3, array(signal("SIGINT", "SIGTERM", "SIGKILL"), { minLength: 1, maxLength: 2 })),
  }),
  kills: record({
    ...setting,
    approval: constant("allow"),
    turns: turns(constant("none")),
    modelFaults: constant([]),
    signals: fc.tuple(mostly(signal("SIGKILL"), 6, killAtStart)),
  }),
};

export const plansOf = (kind, count, seed) => fc.sample(KINDS[kind], { seed, numRuns: count, unbiased: true });
