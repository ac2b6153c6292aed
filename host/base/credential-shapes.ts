import { replaceSpans, type Span } from "./secrets.ts";

/** A word starts here, or after the `\n` of a JSON text. */
const START = String.raw`(?<=^|[^\w-]|\\[nrt])`;
const BREAK = String.raw`(?:\s|\\[rn]){1,40}`;
const QUOTE = String.raw`\\?["']?`;
const ASSIGN = `${QUOTE} {0,20}[=:] {0,20}${QUOTE}`;

/** Each takes the credential as its one group. Every repetition is bounded, so that time is linear in the text. */
const SHAPES = [
  String.raw`${START}((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-(?:ant|proj|or|svcacct|admin)-|AIza|pypi-Ag|tvly-|sntry[su]_|lin_api_)[\w-]{16,4096})`,
  // These also start everyday names, such as npm_config_registry.
  String.raw`${START}((?:sk-|hf_|npm_|ntn_|sbp_|gsk_|whsec_)[A-Za-z\d]{20}[\w-]{0,4096})`,
  // In a signed URL, the key's id is public, and the URL is useless without it.
  String.raw`${START}(?<!Credential=|AccessKeyId=)((?:AKIA|ASIA)[A-Z\d]{16})\b`,
  // A JSON Web Token has three parts. A cursor or a source map that starts in the same way has one.
  String.raw`${START}(eyJ[\w-]{8,1024}\.eyJ[\w-]{8,16384}\.[\w-]{8,2048})`,
  String.raw`://[^\s/:@]{0,200}:(?![$<{%*[]|(?:password|pass|pwd|secret|token|postgres|changeme|example)@)([^\s/"'<>]{3,500})@`,
  String.raw`https?://([A-Za-z\d]{32,200})(?=@|:@|:x-oauth-basic@)`,
  String.raw`hooks\.slack\.com/services/\w{1,20}/\w{1,20}/(\w{16,100})`,
  String.raw`(?:[Aa]uthorization|AUTHORIZATION)${ASSIGN}(?:[Bb]earer|[Bb]asic|[Tt]oken) (?=[\w.~+/-]{0,40}[\d=])([\w.~+/=-]{16,16384})`,
  // .npmrc, .yarnrc.yml, Docker's config.json, AWS's credentials, a kubeconfig, and .netrc.
  String.raw`(?<=^|[\s:"]|\\n)(?:_authToken|_auth|_password)(?:=| = (?=["']?[\w+/-]{0,40}[\d=]))["']?([\w+/=.-]{6,4096})`,
  String.raw`(?:npmAuthToken|aws_secret_access_key|AWS_SECRET_ACCESS_KEY|aws_session_token|AWS_SESSION_TOKEN|client-key-data)${ASSIGN}([A-Za-z\d+/=-]{32,16384})`,
  String.raw`"auth\\?": ?\\?"(?=[A-Za-z+/]{0,40}[\d=])([A-Za-z\d+/]{12,16384}={0,2})\\?"`,
  String.raw`\bmachine [\w.-]{1,200}${BREAK}login [^\s\\]{1,200}${BREAK}password (?![$<{[])([^\s\\"]{1,500})`,
].map((shape) => new RegExp(shape, "dg"));

const MAX_KEY_CHARACTERS = 16_384;
const KEY_MARK = /-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
/** A line of base64: a long one, or the last. Lines with something before each, as grep gives them, match one by one. */
const KEY_LINE = String.raw`(?:[A-Za-z\d+/=]{40,}|[A-Za-z\d+/=]{1,39}(?=${BREAK}(?:\S{0,200}[:-])?-----END))`;
const KEY_BODY = new RegExp(String.raw`(?<!\\)${KEY_LINE}(?:${BREAK}${KEY_LINE})*`, "g");

/** Where a text has a credential that is known by its shape, whoever it belongs to. */
export function findShapes(text: string): Span[] {
  // `matchAll` copies its pattern, which costs more than searching a short text.
  const present = SHAPES.filter((shape) => text.search(shape) >= 0);
  const spans = present.flatMap((shape) => [...text.matchAll(shape)].flatMap(({ indices }) => indices?.slice(1) ?? []));
  return [...spans, ...findKeys(text)].filter((span) => span !== undefined);
}

export function maskShapes(text: string): string {
  return replaceSpans(text, findShapes(text));
}

/** A page may hold only the start of a private key, or only its end. */
function findKeys(text: string): Span[] {
  const marks = [...text.matchAll(KEY_MARK)];
  return marks.flatMap(({ 0: mark, 1: kind, index }, number) => {
    if (kind === "END" && (number > 0 || index > MAX_KEY_CHARACTERS)) return [];
    const from = kind === "END" ? 0 : index + mark.length;
    const next = kind === "END" ? index : (marks[number + 1]?.index ?? text.length);
    const body = text.slice(from, Math.min(next + "-----END".length, from + MAX_KEY_CHARACTERS));
    return [...body.matchAll(KEY_BODY)].map(({ 0: lines, index: at }): Span => [from + at, from + at + lines.length]);
  });
}
