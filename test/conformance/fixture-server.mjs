/** The tools, resources and prompts that the suite's server scenarios ask for, in the modern protocol. */
import { setTimeout as sleep } from "node:timers/promises";
import { ProtocolError, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SILENCE = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQAAAAA=";

const text = (value) => ({ type: "text", text: value });
const image = { type: "image", mimeType: "image/png", data: PIXEL };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded." } });
const gives = (...content) => ({ content });
const says = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });
const choices = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

/** Asks for each form in a round of its own, and then gives what `finish` makes of the last answer. */
const asking =
  (forms, finish = (answer) => gives(text(`Elicitation completed: ${JSON.stringify(answer)}`))) =>
  (_, request) => {
    const asked = Number(request.requestState() ?? 0);
    if (asked === forms.length) return finish(request.inputResponses?.form);
    const params = { message: "Please fill this in.", requestedSchema: { type: "object", properties: forms[asked] } };
    const inputRequests = { form: { method: "elicitation/create", params } };
    return { resultType: "input_required", inputRequests, requestState: String(asked + 1) };
  };
const string = { type: "string" };

const DEFAULTS = {
  name: { ...string, default: "John Doe" },
  age: { type: "integer", default: 30 },
  score: { type: "number", default: 95.5 },
  status: { ...string, enum: ["active", "inactive", "pending"], default: "active" },
  verified: { type: "boolean", default: true },
};
const ENUMS = {
  untitledSingle: { ...string, enum: ["option1", "option2", "option3"] },
  titledSingle: { ...string, oneOf: choices("value1", "value2", "value3") },
  legacyEnum: { ...string, enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
  untitledMulti: { type: "array", items: { ...string, enum: ["option1", "option2", "option3"] } },
  titledMulti: { type: "array", items: { anyOf: choices("value1", "value2", "value3") } },
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Some text." },
  "test://static-binary": { mimeType: "image/png", blob: PIXEL },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched." },
};

const prompts = {
  test_simple_prompt: () => says(text("A simple prompt.")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => says(text(`arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => says(embedded(resourceUri), text("Read it.")),
  test_prompt_with_image: () => says(image, text("Look at it.")),
  test_input_required_result_prompt: asking([{ context: string }], () => says(text("With your context."))),
};

async function logging(_, request) {
  for (const step of ["started", "processing", "completed"])
    await request.log("info", `Tool ${step}`).then(() => sleep(10));
  return gives(text("Logged."));
}

serveStdio(() => {
  const changing = { listChanged: true };
  const capabilities = {
    tools: changing,
    prompts: changing,
    resources: { subscribe: true },
    completions: {},
    logging: {},
  };
  const server = new Server({ name: "fixture", version: "1" }, { capabilities });
  const addTo = (list, announce) => async () => {
    list[`added_${Object.keys(list).length}`] = () => gives(text("Added."));
    await announce();
    return gives(text("Changed."));
  };
  const tools = {
    test_simple_text: () => gives(text("Some text.")),
    test_image_content: () => gives(image),
    test_audio_content: () => gives({ type: "audio", mimeType: "audio/wav", data: SILENCE }),
    test_embedded_resource: () => gives(embedded("test://embedded-resource")),
    test_multiple_content_types: () => gives(text("Three kinds:"), image, embedded("test://mixed-content-resource")),
    test_error_handling: () => ({ ...gives(text("It failed.")), isError: true }),
    test_tool_with_logging: logging,
    test_logging_tool: logging,
    async test_tool_with_progress(_, { _meta: { progressToken }, notify }) {
      for (const progress of [0, 50, 100]) {
        await notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } });
        await sleep(20);
      }
      return gives(text("Done."));
    },
    test_elicitation: asking([{ username: string, email: string }]),
    test_elicitation_sep1034_defaults: asking([DEFAULTS]),
    test_elicitation_sep1330_enums: asking([ENUMS]),
    test_streaming_elicitation: asking([{ name: string }]),
    test_input_required_result_elicitation: asking([{ name: string }]),
    test_input_required_result_request_state: asking([{ ok: { type: "boolean" } }]),
    test_input_required_result_tampered_state: asking([{ ok: { type: "boolean" } }]),
    test_input_required_result_multi_round: asking([{ name: string }, { color: string }]),
    test_trigger_prompt_change: addTo(prompts, () => server.sendPromptListChanged()),
    test_trigger_tool_change: () => addTo(tools, () => server.sendToolListChanged())(),
  };
  const named = (list, more) => Object.keys(list).map((name) => ({ name, description: `The ${name}.`, ...more }));
  const handlers = {
    "tools/list": () => ({ tools: named(tools, { inputSchema: { type: "object" } }) }),
    "tools/call": ({ name, arguments: args }, request) => tools[name](args, request),
    "prompts/list": () => ({ prompts: named(prompts) }),
    "prompts/get": ({ name, arguments: args }, request) => prompts[name](args, request),
    "resources/list": () => ({ resources: named(RESOURCES).map((each) => ({ ...each, uri: each.name })) }),
    "resources/templates/list": () => ({
      resourceTemplates: [{ uriTemplate: "test://template/{id}/data", name: "data" }],
    }),
    "resources/read"({ uri }) {
      const id = /^test:\/\/template\/(\w+)\/data$/.exec(uri)?.[1];
      const found = id ? { mimeType: "application/json", text: JSON.stringify({ id }) } : RESOURCES[uri];
      if (!found) throw new ProtocolError(-32602, "There is no such resource.");
      return { contents: [{ uri, ...found }] };
    },
    "completion/complete": () => ({ completion: { values: ["tested"] } }),
  };
  for (const [method, handle] of Object.entries(handlers)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
  }
  return server;
});
