import { type GetPromptResult, isSpecType, type Prompt } from "@modelcontextprotocol/server";
import { oneLine } from "../../../../base/clip.ts";
import { textOf } from "../../../../core/content.ts";
import type { DirectView } from "../../../../runtime/api.ts";
import type { PromptService } from "../service.ts";
import { blockOf } from "./content.ts";
import { filterAsync, type Gateway, listFrom, refuse, type Source, sourcesOf } from "./gateway.ts";

/** Every server's prompts, as `server__prompt`. The rules judge each as a call to its server's `get_prompt`. */
export function promptService({ withView, call, warn }: Gateway): PromptService {
  function listAll(view: DirectView, signal: AbortSignal) {
    const sources = sourcesOf(view, "prompts").filter(({ tool }) => !view.isDenied(tool));
    const isValid = (item: unknown): item is Prompt => isSpecType.Prompt(item);
    return listFrom(sources, { key: "prompts", isValid }, { signal, warn });
  }

  /** As with a tool, the server's name may be left out where only one has such a prompt. */
  async function find(view: DirectView, given: string, signal: AbortSignal): Promise<{ source: Source; name: string }> {
    const named = sourcesOf(view, "prompts").filter(({ server }) => given.startsWith(`${server}__`));
    const [source] = named.sort((a, b) => b.server.length - a.server.length);
    if (source) return { source, name: given.slice(source.server.length + 2) };
    const [only, other] = (await listAll(view, signal)).filter(({ item }) => item.name === given);
    if (only && !other) return { source: only.source, name: given };
    return refuse(`There is no prompt named "${oneLine(given, 100)}". Give a name as prompts/list has it.`);
  }

  return {
    list: (wanted) =>
      withView(wanted, async (view, signal) => {
        const listed = await filterAsync(
          await listAll(view, signal),
          async ({ source, item }) => (await view.judge(source.tool, { name: item.name })) !== "deny",
        );
        return listed.map(({ source, item }) => ({ ...item, name: `${source.server}__${item.name}` }));
      }),
    get: (given, args, caller) =>
      withView(caller.signal, async (view, signal) => {
        const { source, name } = await find(view, given, signal);
        const { isError, content, raw } = await call(source.tool, { name, arguments: args }, caller);
        if (isError) refuse(textOf(content));
        if (isSpecType.GetPromptResult(raw))
          return { description: raw.description, messages: raw.messages } as GetPromptResult;
        return { messages: content.map((part) => ({ role: "user", content: blockOf(part) })) };
      }),
    complete: (given, { argument, context }, wanted) =>
      withView(wanted, async (view, signal) => {
        const { source, name } = await find(view, given, signal);
        const args = { ...context?.arguments, [argument.name]: argument.value };
        if ((await view.judge(source.tool, { name, arguments: args })) !== "allow") return [];
        return source.relay.complete({ ref: { type: "ref/prompt", name }, argument, context }, signal);
      }),
  };
}
