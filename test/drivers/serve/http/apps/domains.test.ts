import fc from "fast-check";
import { expect, test } from "vitest";
import { grantDomains } from "../../../../../host/drivers/serve/http/apps/domains.ts";
import { framePolicy } from "../../../../../host/drivers/serve/http/apps/frame.ts";

const program = { transport: { type: "stdio" } };
const remote = { transport: { type: "url", url: "https://mcp.example.com/mcp" } };
const grantedTo = (server, connectDomains) =>
  grantDomains({ connectDomains }, server).granted.map(([, source]) => source);
const policyOf = (query) => framePolicy(new URLSearchParams(query));

test("an app that declares nothing may reach nothing", () => {
  const policy = policyOf(grantDomains(undefined, program).granted);
  expect(policy).toEqual(
    expect.arrayContaining(["default-src 'none'", "connect-src 'none'", "frame-src 'none'", "form-action 'none'"]),
  );
  expect(policy.join()).not.toMatch(/http|\*|allow-same-origin/);
});

test("each list opens only its own kind of request", () => {
  const declared = {
    connectDomains: ["wss://Live.example.com/", "api.example.com:8443"],
    resourceDomains: ["https://*.cdn.example/npm/"],
  };
  const policy = policyOf(grantDomains(declared, remote).granted);
  expect(policy).toContain("connect-src wss://live.example.com https://api.example.com:8443");
  expect(policy).toContain("img-src data: blob: https://*.cdn.example/npm/");
  expect(policy).toContain("frame-src 'none'");
});

test.each([
  "*",
  "https:",
  "https://*",
  "https://*.com",
  "'self'",
  "data:",
  "file:///etc",
  "a.example; script-src *",
  "a.example b.example",
  "a.example,b",
  "https://u@a.example",
  7,
  null,
])("%j is no domain", (entry) => {
  expect(grantDomains({ connectDomains: [entry] }, program)).toEqual({ granted: [], refused: [JSON.stringify(entry)] });
});

test("no text in the frame's address adds a directive or a keyword", () => {
  const pieces = fc.constantFrom(
    "https://",
    "a.example",
    "*",
    ".",
    ";",
    " ",
    "\n",
    "'self'",
    ",",
    "/",
    ":",
    "%3B",
    "é",
    "\t",
  );
  const holds = (entry) => {
    const policy = policyOf({ connectDomains: entry });
    expect(policy.join(";").split(";")).toHaveLength(policyOf({}).length);
    expect(policy.find((each) => each.startsWith("connect-src"))).toMatch(/^connect-src ('none'|https:\/\/[^\s;,']+)$/);
  };
  fc.assert(fc.property(fc.string({ unit: pieces }), holds), { seed: 1, numRuns: 500 });
});

test("only a program on this machine may name a local address, besides a server's own", () => {
  const local = ["http://localhost:3000", "http://10.0.0.8", "http://printer", "https://wiki.internal"];
  expect(grantedTo(program, local)).toEqual(local);
  expect(grantedTo(remote, local)).toEqual([]);
  expect(grantedTo({ transport: { type: "url", url: "http://10.0.0.8/mcp" } }, local)).toEqual(["http://10.0.0.8"]);
});

test("the app of a sandboxed server reaches only what that sandbox may", () => {
  const wanted = ["https://a.example.com", "https://*.example.com", "https://b.example.org"];
  expect(grantedTo({ ...program, sandbox: { network: false } }, wanted)).toEqual([]);
  expect(grantedTo({ ...program, sandbox: { network: ["a.example.com"] } }, wanted)).toEqual(wanted.slice(0, 1));
  expect(grantedTo({ ...program, sandbox: { network: true } }, wanted)).toEqual(wanted);
});
