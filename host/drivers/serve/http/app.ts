import { Hono } from "hono";
import { mountAppFrame, mountApps } from "./apps/routes.ts";
import { HttpError, sendError, sendJson, stopping } from "./errors.ts";
import { checkHostAndOrigin, limitBody, requireToken } from "./guards.ts";
import { describeApi } from "./openapi.ts";
import { mountReport } from "./page/report.ts";
import { mountPage } from "./page/routes.ts";
import { mountSessions } from "./routes.ts";
import type { App, HttpService } from "./service.ts";

/** The order matters: a route is behind the guards that come before it. */
export function createApp(service: HttpService, users: Record<string, string>): App {
  const app: App = new Hono();
  app.onError((error, c) => sendError(c, error, service));
  app.notFound((c) => {
    throw new HttpError(404, "not_found", `There is no ${c.req.method} ${c.req.path}. See /v1/openapi.json.`);
  });
  app.get("/health", (c) => {
    // A connection that is kept alive can still ask once the port has closed.
    if (service.closing.aborted) throw stopping();
    return sendJson(c, { status: "ok" });
  });

  app.use(checkHostAndOrigin(service));
  // What holds no data, and so needs no token, goes here.
  mountPage(app);
  mountAppFrame(app);

  app.use(requireToken(users));
  app.use("/v1/*", limitBody(service.limits.bodyBytes));
  app.get("/v1/me", (c) => sendJson(c, { user: c.var.user }));
  app.get("/v1/openapi.json", (c) => sendJson(c, describeApi()));
  mountSessions(app, service);
  mountReport(app, service);
  mountApps(app, service);
  return app;
}
