import { once } from "node:events";
import { isSpecType, type ReadResourceResult, UriTemplate } from "@modelcontextprotocol/server";
import { oneLine } from "../../../../base/clip.ts";
import { messageOf } from "../../../../base/errors.ts";
import { textOf } from "../../../../core/content.ts";
import type { ListKey } from "../../../../core/relay.ts";
import type { DirectView } from "../../../../runtime/api.ts";
import type { ResourceService } from "../service.ts";
import { filterAsync, type Gateway, listFrom, refuse, sourcesOf } from "./gateway.ts";
import { createRouter, RESOURCES, TEMPLATES } from "./resource-routes.ts";

const MAX_SUBSCRIPTIONS = 256;

/** A template as the rules judge it: with the values that are known, and a placeholder for any other. */
function sampleOf(template: string, values: Record<string, string> = {}): string {
  try {
    const parsed = new UriTemplate(template);
    return parsed.expand(Object.fromEntries(parsed.variableNames.map((name) => [name, values[name] || "x"])));
  } catch {
    return template;
  }
}

/** Every server's resources, under their own URIs. The rules judge each as a call to its server's `read_resource`. */
export function resourceService({ withView, call, warn }: Gateway, onUpdate: (uri: string) => void): ResourceService {
  const route = createRouter(warn);
  let subscriptions = 0;

  function list<Item>(
    kind: { key: ListKey; isValid(item: unknown): item is Item },
    uriOf: (item: Item) => string,
    wanted: AbortSignal,
  ): Promise<Item[]> {
    return withView(wanted, async (view, signal) => {
      const sources = sourcesOf(view, "resources").filter(({ tool }) => !view.isDenied(tool));
      const listed = await filterAsync(await listFrom(sources, kind, { signal, warn }), async ({ source, item }) => {
        const uri = kind.key === "resources" ? uriOf(item) : sampleOf(uriOf(item));
        return (await view.judge(source.tool, { uri })) !== "deny";
      });
      const seen = new Set<string>();
      return listed.map(({ item }) => item).filter((item) => !seen.has(uriOf(item)) && seen.add(uriOf(item)));
    });
  }

  async function subscribe(view: DirectView, uri: string, signal: AbortSignal): Promise<void> {
    const { tool, relay } = await route(view, uri, signal);
    if ((await view.judge(tool, { uri })) !== "allow") {
      refuse(`${oneLine(uri, 200)} cannot be followed, since the rules do not let it be read unasked.`, { uri });
    }
    await relay
      .subscribe(uri, () => onUpdate(uri), signal)
      .catch((error: unknown) => refuse(view.mask(messageOf(error)), { uri }));
  }

  return {
    list: (signal) => list(RESOURCES, ({ uri }) => uri, signal),
    listTemplates: (signal) => list(TEMPLATES, ({ uriTemplate }) => uriTemplate, signal),
    read: (uri, caller) =>
      withView(caller.signal, async (view, signal) => {
        const { isError, content, raw } = await call((await route(view, uri, signal)).tool, { uri }, caller);
        if (isError) refuse(textOf(content), { uri });
        // What a server says of caching is left out: the rules decide anew at each read.
        if (isSpecType.ReadResourceResult(raw)) return { contents: raw.contents } as ReadResourceResult;
        const contents = content.map((part) =>
          part.type === "text" ? { uri, text: part.text } : { uri, mimeType: part.mediaType, blob: part.data },
        );
        return { contents };
      }),
    complete: (template, { ref, argument, context }, wanted) =>
      withView(wanted, async (view, signal) => {
        const uriWith = (value: string) => sampleOf(template, { ...context?.arguments, [argument.name]: value });
        const { tool, relay } = await route(view, uriWith(argument.value), signal);
        if ((await view.judge(tool, { uri: uriWith(argument.value) })) !== "allow") return [];
        const values = await relay.complete({ ref, argument, context }, signal);
        return filterAsync(values, async (value) => (await view.judge(tool, { uri: uriWith(value) })) !== "deny");
      }),
    // The view is held for as long as the subscription, which would end with the client's copy of the server.
    subscribe: (uri, wanted) =>
      new Promise((subscribed, failed) => {
        if (subscriptions >= MAX_SUBSCRIPTIONS) refuse(`A client may follow ${MAX_SUBSCRIPTIONS} resources at once.`);
        subscriptions++;
        withView(wanted, async (view, signal) => {
          subscribed(await subscribe(view, uri, signal));
          if (!signal.aborted) await once(signal, "abort");
        })
          .catch(failed)
          .finally(() => subscriptions--);
      }),
  };
}
