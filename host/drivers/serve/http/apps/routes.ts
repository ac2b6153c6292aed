import { HttpError, sendJson } from "../errors.ts";
import { readBody } from "../read-body.ts";
import { narrowFlags } from "../runs/narrow-flags.ts";
import type { App, HttpService } from "../service.ts";
import { createAppCalls } from "./calls.ts";
import { serveFrame } from "./frame.ts";
import { createAppQuestions } from "./questions.ts";
import { findShownCall, readApp } from "./stored-app.ts";
import { appAnswer, appRequest } from "./wire.ts";

/** It holds no data, and a frame can send no token. */
export function mountAppFrame(app: App): void {
  app.get("/apps/frame", (c) => serveFrame(new URL(c.req.url).searchParams));
}

/** What the page asks for on an app's behalf. The app itself can reach none of it. */
export function mountApps(app: App, service: HttpService): void {
  const { host } = service;
  const callForApp = createAppCalls(host);
  const questions = createAppQuestions(() => host.config);

  app.get("/v1/sessions/:id/apps/:call", async (c) => {
    const { id, call } = c.req.param();
    const { state } = await service.sessions.read(id);
    return sendJson(c, await readApp(host, await findShownCall(host, id, state, call)));
  });

  app.post("/v1/sessions/:id/apps/:call", async (c) => {
    const { id, call } = c.req.param();
    const { user } = c.var;
    const request = await readBody(c, appRequest);
    const { state } = await service.sessions.read(id);
    const shown = await findShownCall(host, id, state, call);
    // Two users never share a copy of a server.
    if (state.session?.user !== user) {
      throw new HttpError(403, "not_yours", "Only whoever began this session can make calls through its apps.");
    }
    const flags = { ...narrowFlags(host.config, service.flags, state.run.flags), user };
    return sendJson(c, await questions.begin(user, (ask) => callForApp(shown, flags, request, ask)));
  });

  app.post("/v1/app-questions/:id", async (c) => {
    const { user } = c.var;
    const given = await readBody(c, appAnswer);
    const answer = given.accept === null ? undefined : { ...given, user };
    return sendJson(c, await questions.answer(c.req.param("id"), user, answer));
  });
}
