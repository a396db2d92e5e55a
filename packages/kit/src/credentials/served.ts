import { isObject } from '@mcp-exposure/probe';
import { isPlainHeader, looksSecret, namesSecret, type Secrets, variableName } from './secrets.js';

/** Their names speak of credentials, and their values are a challenge, a policy, a cause or a count. */
const aboutCredentials =
  /^(www|proxy)-authenticate$|^access-control-|ratelimit|rate-limit|-(scopes|error|status|reason|message|expires\S*|ttl)$/i;

/** Members of an answer that hold a credential. A `token` alone may as well be a cursor. */
const credentialMember =
  /(^|[-_])((access|refresh|id|session|auth|bearer|api)[-_]?token|(api|private|secret)[-_]?key|(client[-_]?)?secret|password|authorization)$/i;

/** `DB_PASSWORD=…`, `password: …` or `"password": "…"`, also in JSON that is quoted within JSON. */
const assignment = /(?<![\w-])([\w-]{1,60})\\*["']?[ \t]*[:=][ \t]*\\*["']?(?=([^\s"'\\,;&]{8,4096}))/g;
const urlPassword = /:\/\/[^\s/:@]{0,200}:([^\s/@"]{1,200})@/g;

const jwt = /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g;

/** Besides what `looksSecret` knows: letters that make no word, and base64 that its signs have cut into short runs. */
const looksRandom = (value: string): boolean =>
  looksSecret(value) ||
  /[a-z]{24}|\d{20}/i.test(value) ||
  (value.length >= 20 && (value.match(/[a-z][A-Z\d]|\d[A-Za-z]|[A-Z]\d/g)?.length ?? 0) >= 4);

/** Notes the credentials in headers that are named for them, so that an echo in any later answer is known. */
export function noteServed(headers: Record<string, string>, secrets: Secrets): void {
  for (const [header, value] of Object.entries(headers)) {
    if (!namesSecret(header) || aboutCredentials.test(header)) continue;
    const name = header === 'mcp-session-id' ? 'SESSION' : variableName('server', header);
    // A cookie's value comes before its attributes. A comma in `Expires` is followed by no `=`.
    const cookies = value.matchAll(/(?:^|,)\s*[^=;,\s]+="?([^;,"]+)/g);
    if (header === 'set-cookie') for (const [, cookie = ''] of cookies) secrets.served(cookie, name);
    else secrets.served(value.replace(/^(bearer|basic|token) +/i, ''), name);
  }
}

/** Notes what else looks like a credential in the exchanges that a report shows. */
export function noteShown(data: unknown, secrets: Secrets): void {
  if (typeof data === 'string') {
    for (const [token] of data.matchAll(jwt)) secrets.served(token, 'SERVER_JWT');
    // A tool's result is often JSON within text.
    for (const [, member = '', value] of data.matchAll(/"([\w-]{1,20})"\s*:\s*"([^"\\]+)"/g))
      noteMember(member, value, secrets);
    // A leaked environment or settings file. In prose a colon may be followed by any word, so the value must be none.
    for (const [, name = '', value = ''] of data.matchAll(assignment))
      if ((credentialMember.test(name) || /^[A-Z\d_]+_(TOKEN|KEY|PASS)$/.test(name)) && /\d/.test(value))
        secrets.served(value, variableName('server', name));
    for (const [, password = ''] of data.matchAll(urlPassword)) secrets.served(password, 'SERVER_PASSWORD');
  } else if (Array.isArray(data)) for (const item of data) noteShown(item, secrets);
  else if (isObject(data))
    for (const [key, value] of Object.entries(data)) {
      // What the kit sent is needed to send it again.
      if (key === 'request') continue;
      if (key === 'headers' && isObject(value)) noteHeaders(value, secrets);
      noteMember(key, value, secrets);
      noteShown(value, secrets);
    }
}

function noteMember(member: string, value: unknown, secrets: Secrets): void {
  if (typeof value === 'string' && credentialMember.test(member)) secrets.served(value, variableName('server', member));
}

function noteHeaders(headers: Record<string, unknown>, secrets: Secrets): void {
  for (const [header, value] of Object.entries(headers)) {
    if (typeof value !== 'string' || isPlainHeader(header)) continue;
    noteServed({ [header]: value }, secrets);
    const name = variableName('server', header);
    // Base64 may hold a slash, but in a URL that ends a part.
    const words = value.match(/:\/\/|^</.test(value) || value.startsWith('/') ? /[\w.~%-]+/g : /[\w.~+/%-]+/g) ?? [];
    for (const word of words.filter(looksRandom)) secrets.served(word, name);
    for (const [, key = '', given = ''] of value.matchAll(/([\w-]+)="?([^\s"&;,>]+)/g))
      if (namesSecret(key) && !aboutCredentials.test(header)) secrets.served(given, name);
  }
}
