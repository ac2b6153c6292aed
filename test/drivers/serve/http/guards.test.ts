import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import Ajv from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { createApp } from "../../../../host/drivers/serve/http/app.ts";
import { appTool, calls, latch } from "../../../support/agent.ts";
import { until } from "../../../support/project.ts";
import { ASYNC, clientOf, refusalOf, STREAM, TOKENS, testService } from "./support.ts";

/** `fetch` would not send another `Host`. */
async function statusWith(url, headers) {
  const sent = request(url, { headers: { Authorization: `Bearer ${TOKENS.alice}`, ...headers } }).end();
  const [response] = await once(sent, "response");
  return response.resume().statusCode;
}

it("needs a user's token for all but the health check", async () => {
  const { url, alice, bob } = await testService([]);
  expect([await alice.json("/v1/me"), await bob.json("/v1/me")]).toEqual([{ user: "alice" }, { user: "bob" }]);
  expect((await fetch(`${url}/health`)).status).toBe(200);
  for (const path of [...Object.keys((await alice.json("/v1/openapi.json")).paths), "/v1/openapi.json"].slice(1)) {
    for (const method of ["GET", "POST"]) {
      expect(await refusalOf(fetch(`${url}${path}?token=${TOKENS.alice}`, { method }))).toBe("401 no_token");
    }
  }
  for (const token of [TOKENS.alice.slice(0, -1), `${TOKENS.alice}0`]) {
    expect(await refusalOf(clientOf(url, token).request("/v1/me"))).toBe("401 bad_token");
  }
});

it("answers only under its own names, and to its own pages", async () => {
  const { url } = await testService([], { publicUrl: new URL("https://agent.example.test") });
  const { port } = new URL(url);
  for (const [headers, status] of [
    [{ Host: `localhost:${port}`, Origin: `http://localhost:${port}` }, 200],
    [{ Host: `[::1]:${port}` }, 200],
    [{ Host: "Agent.Example.test", Origin: "https://agent.example.test" }, 200],
    [{ Origin: "https://agent.example.test" }, 200],
    [{ Host: "other.test" }, 403],
    [{ Host: `127.0.0.1.other.test:${port}` }, 403],
    [{ Origin: "https://other.test" }, 403],
    [{ Origin: "http://127.0.0.1:1" }, 403],
    [{ Origin: "null" }, 403],
  ]) {
    expect(await statusWith(`${url}/v1/me`, headers), JSON.stringify(headers)).toBe(status);
  }
  expect(await statusWith(`${url}/health`, { Host: "balancer.test" })).toBe(200);
});

it("says what is wrong with a request, and stores nothing", async () => {
  const { alice } = await testService([]);
  for (const [body, message] of [
    ["", "Send the body as a JSON object"],
    ["prompt=hi", "Send the body as a JSON object"],
    ["[]", "Expected a map"],
    [{}, "prompt: This key is missing"],
    [{ prompt: " \n" }, "The prompt is empty"],
    [{ prompt: "Go.", readonly: true }, 'Did you mean "readOnly"?'],
    [{ prompt: "Go.", outputSchema: { $ref: "#/nowhere" } }, "The output schema cannot be used"],
    [`{"prompt":"Go.","metadata":{"a":${"[".repeat(5000)}${"]".repeat(5000)}}}`, "nested more than"],
  ]) {
    const response = await alice.request("/v1/runs", body);
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining(message)]);
  }
  for (const query of ["limit=0", "limit=1.5", "limit=201", "status=wating", "cursor=x", "stauts=waiting"]) {
    expect(await refusalOf(alice.request(`/v1/sessions?${query}`))).toBe("400 bad_request");
  }
  expect(await refusalOf(alice.request("/v1/runs", { prompt: "Go.", session: "../x" }))).toBe("404 no_session");
  for (const key of ["", "k".repeat(257)]) {
    expect(await refusalOf(alice.request("/v1/runs", { prompt: "Go." }, { "Idempotency-Key": key }))).toBe(
      "400 bad_request",
    );
  }
  expect(await refusalOf(alice.request("/v1/nothing"))).toBe("404 not_found");
  expect(await alice.json("/v1/sessions")).toEqual({ sessions: [] });
});

it("refuses a body over the limit, whether or not it states its length", async () => {
  const { alice } = await testService([], { limits: { bodyBytes: 1000 } });
  const body = JSON.stringify({ prompt: "x".repeat(1000) });
  expect(await refusalOf(alice.request("/v1/runs", body))).toBe("413 too_large");
  const chunked = { body: new Blob([body]).stream(), duplex: "half" };
  expect(await refusalOf(alice.request("/v1/runs", "", {}, chunked))).toBe("413 too_large");
});

it.each([
  ["Content-Length: 1048576", "", ""],
  ["Transfer-Encoding: chunked", "100000\r\n", "\r\n0\r\n\r\n"],
])("answers the next request on a connection whose body was too large: %s", async (length, before, after) => {
  const { url } = await testService([], { limits: { bodyBytes: 1000 } });
  const head = (line, last) =>
    `${line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKENS.alice}\r\n${last}\r\n\r\n`;
  const socket = connect(new URL(url).port, "127.0.0.1");
  socket.write(
    head("POST /v1/runs", length) + before + "x".repeat(1048576) + after + head("GET /v1/me", "Connection: close"),
  );
  expect(String(await buffer(socket)).match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["413", "200"]);
});

it("takes a body in chunks, or none, with no stated length", async () => {
  const { alice, url } = await testService(["Done."]);
  const chunked = { body: new Blob(['{"prompt":', '"Go."}']).stream(), duplex: "half" };
  const { session, text } = await (await alice.request("/v1/runs", "", {}, chunked)).json();
  expect(text).toBe("Done.");
  const headers = { Authorization: `Bearer ${TOKENS.alice}` };
  const bare = request(`${url}/v1/sessions/${session}/cancel`, { method: "POST", headers });
  for (const name of ["Content-Length", "Transfer-Encoding"]) bare.removeHeader(name);
  expect((await once(bare.end(), "response"))[0].resume().statusCode).toBe(200);
});

it("refuses runs over the limit, until there is room", async () => {
  const hold = latch();
  const { alice } = await testService(() => ({ text: "Done.", hold: hold.opened }), { limits: { runs: 2 } });
  const post = (key) => alice.request("/v1/runs", { prompt: "Go." }, { ...ASYNC, "Idempotency-Key": key });
  const responses = await Promise.all(["a", "b", "c", "d"].map(post));
  const statuses = responses.map(({ status }) => status);
  expect(statuses.toSorted()).toEqual([202, 202, 429, 429]);
  expect(responses[statuses.indexOf(429)].headers.get("Retry-After")).toBe("5");
  expect((await post("abcd"[statuses.indexOf(202)])).status).toBe(202);
  hold.open();
  await until(async () => (await post("abcd"[statuses.indexOf(429)])).status === 202);
});

it("refuses streams over the limit before it starts a run, and counts none that is over", async () => {
  const { alice, api } = await testService(["Done."], { limits: { streams: 1 } });
  const { session } = await alice.json("/v1/runs", { prompt: "Go." });
  const path = `/v1/sessions/${session}/events`;
  expect((await alice.request(path, undefined, {}, { method: "HEAD" })).status).toBe(200);
  expect(await refusalOf(alice.request("/v1/sessions/none/events"))).toBe("404 no_session");
  const open = await alice.request(path);
  expect(open.status).toBe(200);
  expect(await refusalOf(alice.request("/v1/runs", { prompt: "Go." }, STREAM))).toBe("429 too_many_streams");
  await open.body.cancel();
  await until(async () => (await alice.request(path)).status === 200);
  expect(api.count).toBe(1);
});

it("says that a log is damaged, and serves the other sessions", async () => {
  const { alice, state, read, write, warnings } = await testService(() => "Done.");
  const [bad, good] = [await alice.json("/v1/runs", { prompt: "1" }), await alice.json("/v1/runs", { prompt: "2" })];
  const log = `${state}/sessions/${bad.session}/log.jsonl`;
  write(log, read(log).replace("\n", "\nnot JSON\n"));
  expect(await refusalOf(alice.request(`/v1/sessions/${bad.session}`))).toBe("500 damaged");
  expect((await alice.json("/v1/sessions")).sessions).toMatchObject([{ id: good.session }]);
  expect(warnings.join()).toContain(bad.session);
});

it("describes every route of its API in OpenAPI, and no other", async () => {
  const { alice, service } = await testService([]);
  const { paths } = await alice.json("/v1/openapi.json");
  const described = Object.entries(paths).flatMap(([path, each]) =>
    Object.keys(each).map((method) => `${method} ${path}`),
  );
  // The page's own requests for MCP Apps are no part of the API.
  const served = createApp(service, TOKENS)
    .routes.filter(({ method, path }) => method !== "ALL" && /^\/(health|v1\/(?!openapi|app-|.*\/apps\/))/.test(path))
    .map(({ method, path }) => `${method.toLowerCase()} ${path.replace(/:(\w+)/g, "{$1}")}`);
  expect(described.sort()).toEqual(served.sort());
});

it("responds as its OpenAPI description says", async () => {
  const tools = [appTool("send", () => "sent", { readOnly: false })];
  const { alice } = await testService([calls(["app__send"]), calls(["app__send"]), "Done."], { tools });
  const description = await alice.json("/v1/openapi.json");
  const ajv = new Ajv({ strict: false });
  const untried = new Set(Object.keys(description.paths));
  const faultsIn = ({ schema }, value) =>
    ajv.validate({ ...schema, components: description.components }, value) ? [] : ajv.errors;

  async function call(template, id?, body?, headers?) {
    const operation = description.paths[template][body === undefined ? "get" : "post"];
    const response = await alice.request(template.replace("{id}", id), body, headers);
    const { content } = operation.responses[response.status] ?? operation.responses.default;
    const type = response.headers.get("Content-Type").split(";")[0];
    untried.delete(template);
    expect(Object.keys(content)).toContain(type);
    if (body) expect(faultsIn(operation.requestBody.content["application/json"], body)).toEqual([]);
    if (type !== "application/json") return response.body.cancel();
    const value = await response.json();
    expect(faultsIn(content[type], value), template).toEqual([]);
    expect(faultsIn(content[type], { ...value, more: 1 })).not.toEqual([]);
    return value;
  }

  const { session } = await call("/v1/runs", "", { prompt: "Go.", metadata: { ticket: 7 } });
  for (const path of ["/health", "/v1/me", "/v1/sessions", "/v1/sessions/{id}", "/v1/sessions/{id}/events"])
    await call(path, session);
  expect((await call("/v1/sessions/{id}/answer", session, { accept: false })).denied).toHaveLength(1);
  await call("/v1/sessions/{id}/report", session);
  await call("/v1/sessions/{id}/cancel", session, "");
  await call("/v1/sessions/{id}/answer", session, { accept: true });
  await call("/v1/runs", "", { prompt: "Again.", session }, ASYNC);
  expect([...untried]).toEqual([]);
});
