import { reportMask } from "../../../report/mask.ts";
import { readTimeline } from "../../../report/read.ts";
import type { App, HttpService } from "../service.ts";

/** The page that `maitre report` writes. */
export function mountReport(app: App, { host, sessions }: HttpService): void {
  app.get("/v1/sessions/:id/report", async (c) => {
    // This refuses a session that the service does not show.
    const id = await sessions.use(c.req.param("id"), (feed) => feed.id);
    const hide = await reportMask([], { workspace: host.config.workspace, env: host.config.env });
    const timeline = await readTimeline(await host.store(), id, (text) => hide(host.mask(text)));
    const { renderPage } = await import("../../../report/page/index.ts");
    return c.html(renderPage(timeline), 200, { "Cache-Control": "no-store" });
  });
}
