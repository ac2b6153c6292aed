const SECRET_WORDS =
  /(^|_)(key|apikey|token|secret|password|passwd|pwd|pass|passphrase|pat|credentials?|auth|authorization|bearer|cookie|signature|sig)s?(_|$)|(token|secret|password|apikey)$/;
const ORDINARY_ENDINGS =
  /_(url|uri|host|port|path|file|dir|name|user|username|type|mode|method|region|header|endpoint|scopes?|limit|env|var|provider|sock)$|^(old)?pwd$|^max_|(project|public|cache|sort|primary|partition)_key$/;

/** Tokens that their issuers have made recognisable. */
export const KNOWN_TOKEN =
  /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AIza|AKIA|hf_|ntn_|npm_|sbp_|tvly-|sntry[su]_|lin_api_|eyJ)(?=[\w.-]{0,80}[\dA-Z])[\w.-]{16,16384}/g;

const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;
const URL_USER = /:\/\/([^\s/:@]{20,})@/g;
const URL_SEGMENT =
  /(?<=\/)(?=[\w=-]{0,80}\d)(?=[\w=-]{0,80}[A-Z])(?=[\w=-]{0,80}[a-z])(?:[\w=]{24,}|[\w=-]{40,})(?=[/?#]|$)/g;
const SCHEME = /\b(?:Bearer|Basic) +([\w.~+/=-]+)/gi;

/** `--api-key=V`, `TOKEN=V`, `?key=V`, `X-Api-Key: V` and `"token": "V"`. */
const NAMED_VALUE = /(?<![\w.$/{-])([\w.-]{1,64})["']?(?:=|: *(?!\/\/))["']?(?=([^\s&;"',]+))/g;

export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^a-z\d]+/gi, "_")
    .toLowerCase();
  return SECRET_WORDS.test(words) && !ORDINARY_ENDINGS.test(words);
}

/** A switch, a path, an address or a reference, whatever it is called. */
function isPlain(value: string): boolean {
  return /^(true|false|yes|no|on|off|none|null|bearer|basic|\d{1,5})?$|^(~|\.{1,2})\/|^(\/[\w.@-]+){2,}$|^[A-Z]:\\|^\w+:\/\/|^--|\$\{/i.test(
    value,
  );
}

/** The credentials in a value. `name` is the variable, header or flag that it is given as. */
export function findCredentials(value: string, name = ""): string[] {
  const groups = (pattern: RegExp) => [...value.matchAll(pattern)].map((match) => match[1] ?? match[0]);
  const named = [...value.matchAll(NAMED_VALUE)].filter(([, key = ""]) => isSecretName(key));
  const found = [
    ...(isSecretName(name) ? [value.trim().replace(/^(Bearer|Basic|Token|Api-?Key) +/i, "")] : []),
    ...named.map((match) => match[2] ?? ""),
    ...groups(SCHEME).filter((token) => /[^a-z]/.test(token)),
    ...[URL_PASSWORD, URL_USER, KNOWN_TOKEN].flatMap(groups),
    ...(/^https?:\/\//.test(value) ? groups(URL_SEGMENT) : []),
  ];
  return [...new Set(found)].filter((credential) => !isPlain(credential));
}

const PRIVATE_KEY = /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[\w+/=\s:,\\]|-(?!-)){1,16384}/g;
const ASSIGNED = /(?<![\w.-])([\w.-]{1,64})(\\?["']?(?: ?= ?|: *)\\?["']?)([\w+/.~!@#$%^*-]{8,2048}=*)/g;

/** For free text, where a name alone proves little: `token: string` is code, and `"key": "PROJ-1234"` is data. */
export function looksSecret(name: string, value: string): boolean {
  const random = /^(?=\S*\d)(?=\S*[a-z])\S{8,}$/i.test(value);
  return random && !/^keys?$/i.test(name) && isSecretName(name) && !isPlain(value);
}

/** A free text without whatever has the look of a credential. */
export function hideCredentials(text: string): string {
  // In JSON, the letter of a `\n` would seem to start the word after it.
  return text
    .replace(PRIVATE_KEY, "[secret]")
    .split(/(\\[nrt])/)
    .map(hideTokens)
    .join("");
}

function hideTokens(text: string): string {
  return text
    .replace(KNOWN_TOKEN, "[secret]")
    .replace(URL_PASSWORD, (all, password) => all.replace(`:${password}@`, ":[secret]@"))
    .replace(SCHEME, (all, token) => (looksSecret("token", token) ? all.replace(token, "[secret]") : all))
    .replace(ASSIGNED, (all, name, sign, value) => (looksSecret(name, value) ? `${name}${sign}[secret]` : all));
}

/** The flag that an argument is the value of, as `--token` is in `--token V`. */
export function flagBefore(args: readonly unknown[], index: number): string {
  const previous = String(args[index - 1] ?? "");
  return /^--?[\w-]+$/.test(previous) && !/^--no-/.test(previous) && !String(args[index]).startsWith("-")
    ? previous
    : "";
}
