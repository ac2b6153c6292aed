/**
 * 200 sessions at once through `maitre serve http`: on one server with files, and on two with PostgreSQL, of which one
 * is killed. It fails if a target is missed. The argument is the seed of the followers' hang-ups. Linux only.
 */
import assert from "node:assert/strict";
import { startPostgres } from "../../cluster/services.ts";
import { shown } from "../../drivers/serve/http/support.ts";
import { judge } from "../fake-run.ts";
import { piecesOf, TURNS } from "./model.ts";
import { runTrial } from "./trial.ts";

const COUNT = 200;
const MOST_MB = 500;
const seed = Number(process.argv[2] ?? 1);

/** The words must be those that the model sent, and the other events those of one reading of the whole session. */
function faultOf({ task, messages, stored }) {
  const butWords = (events) => events.filter(({ type }) => type !== "text" && type !== "discard");
  // A read starts while its reply still streams, so its events can fall among the words.
  const spoken = messages.filter(({ event }) => ["text", "discard", "usage"].includes(event.type));
  const words = shown(spoken).filter((line) => line.startsWith("text:"));
  const sent = TURNS.map((turn) => `text:${piecesOf(task, turn).join("")}`);
  // A result tells the servers' statuses as they are when it is read.
  const lasting = ({ servers: _, ...event }) => event;
  const [heard, read] = [messages.map(({ event }) => event), stored.events].map((all) => butWords(all).map(lasting));
  try {
    assert.deepEqual([words, heard], [sent, read]);
    return [];
  } catch (error) {
    return [`Task ${task}: ${error.message}`];
  }
}

/** Each session's writes, with what the model was told of each. */
function outcomesOf({ task, stored }) {
  const results = stored.events.filter(({ type, tool }) => type === "call_result" && tool === "ledger__add");
  return TURNS.slice(0, -1).map((turn) => ({ line: `${task}/${turn}`, status: results[turn - 1]?.status }));
}

function report(title, { sessions, servers, writes }) {
  const none = (name, count) => judge(`${name}: ${count}`, "0", count === 0);
  const events = sessions.flatMap(({ messages }) => messages.map(({ event }) => event));
  const outcomes = sessions.flatMap(outcomesOf);
  const unknown = outcomes.filter(({ status }) => status === "unknown");
  const done = new Set(writes);
  const isLost = ({ line, status }) => status !== "unknown" && !(status === "ok" && done.has(line));

  console.log(`\n${title}`);
  for (const { megabytes } of servers)
    judge(`Peak memory: ${Math.round(megabytes)} MB`, `under ${MOST_MB}`, megabytes < MOST_MB);
  none("Sessions that did not complete", sessions.filter(({ stored }) => stored.status !== "completed").length);
  console.log(`Events: ${events.length}, of which ${events.filter(({ type }) => type === "discard").length} discards`);
  console.log(`Reconnections: ${sessions.reduce((sum, { reconnections }) => sum + reconnections, 0)}`);
  const faults = sessions.flatMap(faultOf);
  none("Sessions with an event lost or repeated", faults.length);
  if (faults.length > 0) console.log(faults[0]);
  console.log(`Writes that ran: ${done.size} of ${outcomes.length}`);
  none("Writes that ran twice", writes.length - done.size);
  none("Writes that failed or were lost", outcomes.filter(isLost).length);
  if (servers.length === 1) return none("Writes whose outcome is unknown", unknown.length);
  const cut = unknown.filter(({ line }) => done.has(line)).length;
  console.log(`Writes whose outcome is unknown: ${unknown.length}`);
  judge(`Of those, writes that had run: ${cut}`, "some, or the kill tested nothing", cut > 0);
}

report("One server, with files", await runTrial(COUNT, seed));
const postgres = await startPostgres();
try {
  report("Two servers on PostgreSQL, one killed", await runTrial(COUNT, seed, await postgres.database()));
} finally {
  await postgres.close();
}
