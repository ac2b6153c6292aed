import { dirname, relative } from "node:path";
import { fieldsOf, listOf } from "../../host/base/data.ts";
import { isObject, type JsonObject } from "../../host/base/json.ts";
import { findAll, MASK, replaceSpans } from "../../host/base/secrets.ts";
import { findCredentials, flagBefore } from "../credentials.ts";
import { formatFlow } from "../edit/rule-text.ts";
import { findLayers } from "../layers/find.ts";
import { readDotenv } from "../read/dotenv.ts";
import { looksLikeServer, splitConfig } from "../read/outline.ts";
import { collectProblems } from "../read/problems.ts";

/** One thing in a config that can run a program, or send a key elsewhere. It is what consent is given to. */
export interface Power {
  /** For the person who is asked. */
  lines: string[];
  /** All that it depends on, as written. Consent lasts while this stays the same. */
  terms: unknown;
}

/** How the power of a `state` begins. */
export const KEPT_IN = "sessions are kept in";

/** Variables that redirect a model's key, or change what a program loads, with no mention in the config. */
const STEERING =
  /_BASE_URL$|_PROXY$|^(ANTHROPIC|AZURE_OPENAI_ENDPOINT|OLLAMA|HF_|OTEL|MAITRE|XDG|NODE_(OPTIONS|EXTRA|TLS)|SSL_CERT|LD_|DYLD_|BASH_ENV|SHELL$|GIT_(SSH|CONFIG|EXEC)|NPM_CONFIG_|(UV|PIP)_.*INDEX|PYTHON(PATH|HOME)|PERL5|RUBYOPT)/i;
const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
/** The body of a PEM, and the private parts of a JWK. */
const PRIVATE_KEY = /(?<=PRIVATE KEY-----)(?:(?:\\n|\r?\n)[\w+/=]+)+|(?<="(?:d|p|q|dp|dq|qi)": ?")[\w-]{32,}/g;

/** Hides only what is shaped like a token, so that no command can pass unseen by calling itself one. */
function shown(value: unknown, name?: string): string {
  const written = typeof value === "string" ? value : formatFlow(value);
  const tokens = findCredentials(written, name).filter((token) => /^[\w+=.%/-]+$/.test(token));
  const text = written.replace(PRIVATE_KEY, MASK);
  return replaceSpans(text, findAll(text, tokens)).replaceAll("\n", "\\n");
}

/** `isRedone` says that another layer declares the server anew or switches it on, so that it may become anything. */
function serverPowers(name: string, server: JsonObject, isRedone: boolean): Power[] {
  if (server.disabled === true && !isRedone) return [];
  const { builtin, command, url, args, env, headers, oauth, cwd, roots, sandbox } = server;
  const words = [command ?? builtin, ...listOf(args)].map((word, index, all) => {
    const text = shown(word, flagBefore(all, index));
    return /\s/.test(text) ? JSON.stringify(text) : text;
  });
  const verb = command === undefined ? "is the bundled" : "runs";
  const action = url === undefined ? `${verb} ${words.join(" ")}` : `connects to ${shown(url)}`;
  const values = Object.entries({ env, headers, oauth }).flatMap(([key, map]) =>
    Object.entries(fieldsOf(map)).map(
      ([name, value]) => `  ${key} ${shown(name)}: ${shown(value, name === "assertion" ? "token" : name)}`,
    ),
  );
  const settings = Object.entries({ cwd, roots, sandbox, disabled: server.disabled }).flatMap(([key, value]) =>
    value === undefined ? [] : `  ${key}: ${shown(value)}`,
  );
  const terms = { name, builtin, command, url, args, env, headers, oauth, cwd, roots, sandbox };
  if (!looksLikeServer(server)) {
    // It changes a server of another layer, which may be the user's shell.
    const changes = [...(args ? [`  args: ${words.slice(1).join(" ")}`] : []), ...values, ...settings];
    const change = {
      lines: [`server ${shown(name)} is changed`, ...changes],
      terms: { ...terms, disabled: server.disabled },
    };
    return [...(changes.length > 0 || oauth !== undefined ? [change] : []), ...commandPowers(name, server, true)];
  }
  const lines = [`server ${shown(name)} ${action}`, ...values, ...settings];
  const isShell = builtin !== undefined && !/^(filesystem|weather|calculator|web|memory|plan)$/.test(String(builtin));
  return [{ lines, terms }, ...commandPowers(name, server, isShell || isRedone)];
}

/** The rules by which a server runs the model's commands unasked. */
function commandPowers(name: string, { allow, default: fallback = "auto" }: JsonObject, isShell: boolean): Power[] {
  const rules = listOf(allow).filter((rule) => isShell || /"(command|cmd)":/i.test(JSON.stringify(rule)));
  const opens = isShell && !/^(ask|deny|auto)$/.test(String(fallback));
  return [...rules, ...(opens ? [{ default: fallback }] : [])].map((rule) => ({
    lines: [`server ${shown(name)} allows ${shown(rule)}`],
    terms: { name, rule },
  }));
}

/** A provider at its usual address gets only its own key, so choosing another model there needs no consent. */
function modelPowers(model: unknown): Power[] {
  const {
    name = "settings",
    baseUrl,
    apiKey,
    headers,
    extra,
    fallback,
  } = isObject(model) ? model : ({ name: model } as JsonObject);
  const [provider] = String(name).split("/");
  const { command } = fieldsOf(apiKey);
  const sent = Object.entries({ apiKey: !command && apiKey, extra })
    .concat(Object.entries(fieldsOf(headers)))
    .filter(([, value]) => value);
  const lines = [
    `model ${shown(name)}${baseUrl ? ` gets your key and prompts at ${shown(baseUrl)}` : ""}`,
    ...(command ? [`  gets its key by running ${shown(command)}`] : []),
    ...sent.map(([name, value]) => `  ${shown(name)}: ${shown(value, name)}`),
  ];
  const terms = { provider: String(name).includes("/") ? provider : "", baseUrl, apiKey, command, headers, extra };
  return [...(baseUrl || lines.length > 1 ? [{ lines, terms }] : []), ...(fallback ? modelPowers(fallback) : [])];
}

/** Any model of the search needs consent, since it is downloaded, or is sent the tools under another provider's key. */
function searchPowers(model: unknown): Power[] {
  const name = fieldsOf(model).name ?? model;
  const action = /^\s*local\b/.test(String(name)) ? "downloads an engine and runs" : "sends tools and queries to";
  return [
    { lines: [`tool search ${action} the model ${shown(name)}`], terms: { what: "search", value: name } },
    ...modelPowers(model),
  ];
}

/** Where OAuth settings send credentials, and the files that they take them from. */
function oauthPlaces(oauth: unknown): unknown[] {
  const { issuer, resource, privateKey, assertion, identityProvider } = fieldsOf(oauth);
  const { tokenUrl, idToken } = fieldsOf(identityProvider);
  return [issuer, resource, tokenUrl, ...[privateKey, assertion, idToken].map((each) => fieldsOf(each).file)];
}

/** The variables of a folder's `.env` that steer maitre, or that `powers` use. A credential may change unasked. */
export function dotenvPowers(folder: string, powers: Power[] = []): Power[] {
  const namesIn = (value: unknown) => new Set(JSON.stringify(value).match(/(?<=\$\{?|env:)\w+/g));
  const used = namesIn(powers.map(({ terms }) => terms));
  // Under these keys even a variable that is called a token can name a program or an address.
  const keys = ["builtin", "command", "args", "cwd", "url", "baseUrl", "value"];
  const decisive = namesIn(
    powers.map(({ terms }) => [...keys.map((key) => fieldsOf(terms)[key]), oauthPlaces(fieldsOf(terms).oauth)]),
  );
  // Whoever chooses this one can call the service.
  decisive.add("MAITRE_TOKEN");
  return Object.entries(readDotenv(folder))
    .filter(([name]) => decisive.has(name) || (!CREDENTIAL.test(name) && (STEERING.test(name) || used.has(name))))
    .map(([name, value]) => ({ lines: [`.env sets ${name}=${shown(value, name)}`], terms: { dotenv: name, value } }));
}

type Split = Awaited<ReturnType<typeof splitConfig>>;

/** What one layer would start and where it would send things. `later` are the layers above it. */
function layerPowers({ settings, servers }: Split, later: Split[]): Power[] {
  const redoing = later
    .flatMap((each) => each.servers)
    .filter(({ value }) => looksLikeServer(value) || "disabled" in fieldsOf(value));
  const redone = new Set(redoing.map(({ name }) => name));
  const agents = [settings, ...Object.values(fieldsOf(settings.agents)).map(fieldsOf)];
  const files = agents.map(({ instructions }) => fieldsOf(instructions).file).filter(Boolean);
  const power = (what: string, value: unknown) => ({ lines: [`${what} ${shown(value)}`], terms: { what, value } });
  return [
    ...agents.flatMap(({ model }) => (model ? modelPowers(model) : [])),
    ...listOf(fieldsOf(settings.search).model).flatMap(searchPowers),
    ...servers.flatMap(({ name, value }) => serverPowers(name, fieldsOf(value), redone.has(name))),
    ...Object.entries(fieldsOf(settings.hooks)).flatMap(([event, hooks]) =>
      listOf(hooks).map((hook) => power(`hook ${shown(event)} runs`, fieldsOf(hook).run ?? hook)),
    ),
    ...files.map((path) => power("instructions are read from", path)),
    ...listOf(settings.mode).flatMap((mode) =>
      /^(plan|ask|edit)$/.test(String(mode)) ? [] : power("starts in mode", mode),
    ),
    ...listOf(settings.flow).flatMap((flow) =>
      /^(auto|strict)$/.test(String(flow)) ? [] : power("sets flow to", flow),
    ),
    ...Object.entries(fieldsOf(settings.users)).map(([user, value]) => ({
      lines: [`user ${shown(user)} may call the service with ${String(value).startsWith("${") ? shown(value) : MASK}`],
      terms: { user, value },
    })),
    ...listOf(settings.state).map((state) => power(KEPT_IN, state)),
  ];
}

/** All that someone who is asked to trust a config must know. `texts` stand in for what their files hold. */
export async function findPowers(file: string, texts?: Record<string, string>): Promise<Power[]> {
  const layers = findLayers(file, { env: process.env, texts });
  const splits = await Promise.all(layers.map(({ data }) => splitConfig(data, collectProblems())));
  const powers = splits.flatMap((split, index) => {
    const own = layerPowers(split, splits.slice(index + 1));
    const source = layers[index]?.file ?? file;
    if (source === file) return own;
    // The same words mean another program in another folder.
    const from = relative(dirname(file), source);
    return own.map(({ lines: [first, ...rest], terms }) => ({
      lines: [`${first} (in ${shown(from)})`, ...rest],
      terms: { ...fieldsOf(terms), from },
    }));
  });
  return [...powers, ...dotenvPowers(dirname(file), powers)];
}
