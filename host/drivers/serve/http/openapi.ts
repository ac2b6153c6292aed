import * as z from "zod/mini";
import { mapValues } from "../../../base/data.ts";
import { VERSION } from "../../../base/package.ts";
import { MAX_KEY } from "./limits.ts";
import * as wire from "./wire.ts";

const SCHEMAS = {
  RunRequest: wire.runRequest,
  Answer: wire.answerRequest,
  Result: wire.runResult,
  Accepted: wire.accepted,
  Summary: wire.summary,
  Session: wire.sessionDetail,
  SessionList: wire.sessionList,
  User: wire.me,
  Health: wire.health,
  Error: wire.failure,
};

const json = (name: keyof typeof SCHEMAS) => ({
  "application/json": { schema: { $ref: `#/components/schemas/${name}` } },
});
const events = {
  "text/event-stream": { schema: { type: "string", description: "Each message's data is one event, as JSON." } },
};
const page = { "text/html": { schema: { type: "string" } } };
const header = (name: string, description: string, more = {}) => ({
  name,
  in: "header",
  description,
  schema: { type: "string", ...more },
});
const id = { name: "id", in: "path", required: true, schema: { type: "string" } };
const prefer = header("Prefer", "With respond-async, the response is 202 as soon as the request is stored.");

function operation(operationId: string, summary: string, content: object, parameters: object[] = [], responses = {}) {
  const failed = { description: "The request was refused, or failed.", content: json("Error") };
  return {
    operationId,
    summary,
    parameters,
    responses: { 200: { description: "Done.", content }, ...responses, default: failed },
  };
}

/** An operation that starts a run, or carries one on. */
function runOperation(operationId: string, summary: string, body: keyof typeof SCHEMAS, parameters: object[]) {
  const accepted = {
    202: {
      description: "The run is under way, or goes on once the stopping service is back.",
      content: json("Accepted"),
    },
  };
  const described = operation(
    operationId,
    summary,
    { ...json("Result"), ...events },
    [...parameters, prefer],
    accepted,
  );
  return { ...described, requestBody: { required: true, content: json(body) } };
}

function toSchema(schema: z.ZodMiniType) {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return rest;
}

export function describeApi() {
  const key = header("Idempotency-Key", "A repeat gets the first request's run.", { maxLength: MAX_KEY });
  const filters = Object.entries(toSchema(wire.listQuery).properties ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    schema,
  }));
  const from = header("Last-Event-ID", "The id of the last event that was read.");
  return {
    openapi: "3.1.0",
    info: { title: "maitre", version: VERSION },
    security: [{ token: [] }],
    paths: {
      "/health": { get: { ...operation("checkHealth", "Says that the service is up", json("Health")), security: [] } },
      "/v1/me": { get: operation("readUser", "Says whose token this is", json("User")) },
      "/v1/runs": { post: runOperation("startRun", "Runs a prompt", "RunRequest", [key]) },
      "/v1/sessions": { get: operation("listSessions", "Lists sessions, newest first", json("SessionList"), filters) },
      "/v1/sessions/{id}": { get: operation("readSession", "Reads a session", json("Session"), [id]) },
      "/v1/sessions/{id}/events": { get: operation("followSession", "Follows a session", events, [id, from]) },
      "/v1/sessions/{id}/report": { get: operation("readReport", "Gives a session's report", page, [id]) },
      "/v1/sessions/{id}/answer": { post: runOperation("answerSession", "Answers what waits", "Answer", [id]) },
      "/v1/sessions/{id}/cancel": { post: operation("cancelSession", "Interrupts a session", json("Summary"), [id]) },
    },
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: mapValues(SCHEMAS, toSchema),
    },
  };
}
