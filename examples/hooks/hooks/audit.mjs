// Appends a line to audit.jsonl, beside agent.yaml, for each call that ran.
import { appendFileSync } from "node:fs";
import { json } from "node:stream/consumers";

const { session, tool, arguments: args, result } = await json(process.stdin);
const entry = { time: new Date(), session, tool, arguments: args, failed: result.isError };
appendFileSync("audit.jsonl", `${JSON.stringify(entry)}\n`);
