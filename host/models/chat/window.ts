import { type Endpoint, probe } from "./endpoint.ts";
import { type ChatConfig, PRESETS } from "./presets.ts";

/** Ollama tells only once the model is loaded, so silence is not final. */
const MAX_TRIES = 6;

interface ListedModel {
  id?: string;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  meta?: { n_ctx?: number };
}

/** Returns a function that gives the window if the config or the server tells it. It never rejects. */
export function windowReader(model: ChatConfig, endpoint: Endpoint): () => Promise<number | undefined> {
  const { url, local } = PRESETS[model.provider];
  const mayTell = local || model.provider === "openrouter" || (model.provider === "openai" && endpoint.url !== url);
  let triesLeft = local ? MAX_TRIES : Number(mayTell);
  let known = Promise.resolve(model.contextWindow);

  async function ask(): Promise<number | undefined> {
    if (triesLeft-- <= 0) return undefined;
    const told = await askServer(model, endpoint).catch(() => undefined);
    return typeof told === "number" && told > 0 ? told : undefined;
  }
  return () => {
    known = known.then((window) => window ?? ask());
    return known;
  };
}

async function askServer({ provider, name }: ChatConfig, endpoint: Endpoint): Promise<number | undefined> {
  if (provider === "ollama") return askOllama(name, endpoint);
  if (provider === "llamacpp") {
    const props = await probe<{ default_generation_settings?: { n_ctx?: number } }>(endpoint, "../props");
    if (props?.default_generation_settings?.n_ctx) return props.default_generation_settings.n_ctx;
  }
  const { data = [] } = (await probe<{ data?: ListedModel[] }>(endpoint, "models")) ?? {};
  const listed = data.find((model) => model.id === name) ?? (data.length === 1 ? data[0] : undefined);
  return listed?.max_model_len ?? listed?.context_length ?? listed?.context_window ?? listed?.meta?.n_ctx;
}

/** The size that the model was trained for says nothing: what counts is what the server gave it. */
async function askOllama(name: string, endpoint: Endpoint): Promise<number | undefined> {
  const loaded = await probe<{ models?: { name: string; context_length?: number }[] }>(endpoint, "../api/ps");
  if (!loaded) return undefined;
  const running = loaded.models?.find((model) => model.name === name || model.name === `${name}:latest`);
  if (running?.context_length) return running.context_length;
  const shown = await probe<{ parameters?: string }>(endpoint, "../api/show", { model: name });
  return Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? "")?.[1]);
}
