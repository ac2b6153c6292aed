import { expect } from "vitest";
import { measureImage } from "../../../host/base/image.ts";
import { clientOf, TOKENS } from "../../drivers/serve/http/support.ts";
import { agentProject, calls } from "../../support/agent.ts";
import { drawPng, imagesIn } from "../../support/images.ts";
import { until } from "../../support/project.ts";

/** Takes a screenshot that is too large for a model through the service and each command, and then prunes it. */
export async function followScreenshot(config, countStored) {
  const screenshot = drawPng(3000, 1500, (x) => x % 256);
  const place = await agentProject([calls(["files__read_file", { path: "shot.png" }]), "Seen.", "Still.", "Again."], {
    "agent.yaml": { ...config, servers: { files: { builtin: "filesystem" } } },
    "shot.png": screenshot,
  });
  const { api, run, start, read } = place;
  const service = start(["serve", "http", "--port", "0"], { env: { MAITRE_TOKEN: TOKENS.alice } });
  const [, url] = await until(() => /Listening on (\S+)\n/.exec(service.output.stdout));
  const client = clientOf(url);
  const { session } = await client.json("/v1/runs", { prompt: "Look." });
  expect((await client.json("/v1/runs", { prompt: "And now?", session })).text).toBe("Still.");
  expect((await client.json("/v1/sessions")).sessions).toMatchObject([{ id: session, status: "completed", turns: 3 }]);
  expect(await (await client.request(`/v1/sessions/${session}/report`)).text()).toContain("image/png");
  service.child.kill();
  await service.done;
  const sent = imagesIn(api.requests[1]);
  expect(sent.map(measureImage)).toEqual([{ mediaType: "image/png", width: 2000, height: 1000 }]);

  const copy = (await run(["sessions", "fork", session])).stdout.trim();
  expect(await countStored(place)).toBe(4);
  await run(["sessions", "rm", session]);
  expect((await run(["resume", copy, "Once more."])).stdout).toBe("Again.\n");
  expect(api.requests.slice(2).map(imagesIn)).toEqual([sent, sent]);
  const parts = (await run(["sessions", "show", copy, "--json"])).json().flatMap(({ content = [] }) => content);
  expect(parts.flatMap(({ data = [] }) => data)).toEqual([screenshot.toString("base64")]);
  await run(["report", copy, "-o", "r.html"]);
  expect(read("r.html")).toContain("image/png");

  expect(await countStored(place)).toBe(2);
  await run(["sessions", "prune", "--older-than", "1ms"]);
  expect(await countStored(place)).toBe(0);
}
