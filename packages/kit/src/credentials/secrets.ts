import { unescape as percentDecode } from 'node:querystring';

/** A value that must not be printed. */
export interface Secret {
  value: string;
  /** What is printed in its place. */
  standIn: string;
  /** It could not turn up by chance. Any other value, such as `admin`, is replaced only with care. */
  distinctive: boolean;
  /** The server handed it out. It may be an id as well, so it is left in the name of an item. */
  served?: boolean;
}

const secretName = /token|secret|passw|passphrase|credential|authorization|cookie|apikey|signature/i;
const secretWord = /(^|[^a-z])(key|auth|pass|pwd|pw|pat|jwt|sig|dsn|bearer|session)($|[^a-z])/i;
/** These speak of a credential without holding one. `PWD` is the working directory. */
const pointerName = /^PWD$|[-_](url|uri|file|path|dir|sock|name|mode|type|method|level|roles?|scopes?|tools)$/i;

/** Whether the name of a variable, flag, header or query parameter says that it holds a credential. */
export const namesSecret = (name: string): boolean =>
  !pointerName.test(name) && (secretName.test(name) || secretWord.test(name.replace(/([a-z])([A-Z])/g, '$1_$2')));

/** Whether a value looks generated: a long unbroken run of letters and digits, or a UUID. */
export const looksSecret = (value: string): boolean =>
  !/^(\w+:\/\/|[./~]|[a-z]:\\)|\s/i.test(value) &&
  (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value) ||
    value.split(/[^a-z\d]/i).some((run) => run.length >= 16 && /\d/.test(run) && /[a-z]/i.test(run)));

const plainWord = /^[A-Za-z][a-z]{0,14}$/;

/** Long enough, and not a plain word. */
const isUnusual = (value: string): boolean => value.length >= 8 && !plainWord.test(value);

/** Headers that say nothing about who is calling. */
export const isPlainHeader = (name: string): boolean =>
  /^(accept(-\w+)?|content-type|user-agent|origin|host|mcp-protocol-version)$/i.test(name);

/** A variable name for a literal credential, such as `VIEWER_AUTHORIZATION`. */
export const variableName = (...parts: string[]): string =>
  parts
    .join('_')
    .replace(/[^ -~]/g, (character) => `u${character.charCodeAt(0).toString(16)}`)
    .toUpperCase()
    .replace(/[^A-Z\d]+/g, '_')
    .replace(/^(?=\d)/, '_');

/** A template with nothing but a scheme or cookie names around its variables. */
const onlyVariables = /^([\w-]+[ =])?\$\{\w+\}([;,] ?[\w-]+=\$\{\w+\})*$/;

/**
 * Every credential that one run has met. The methods that take part of a config note the credentials in it, and
 * return it with `${NAME}` in their place. `owner` starts the names that they invent.
 */
export class Secrets {
  readonly #found = new Map<string, Secret>();
  readonly #templates = new Map<string, string>();
  /** The principals' names. Test servers take them as tokens, and they are printed anyway. */
  readonly callers: string[] = [];

  /** A stdio server inherits the kit's environment and may echo it, so its credentials count from the start. */
  constructor() {
    for (const [name, value = ''] of Object.entries(process.env))
      if (namesSecret(name) && isUnusual(value.trim()) && !value.startsWith('/')) this.add(value, name);
    for (const name of ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'])
      this.url(process.env[name] ?? '', 'proxy');
  }

  get all(): Secret[] {
    return [...this.#found.values()].filter(({ value }) => !this.callers.includes(value));
  }

  /** Notes that the config wrote `value` as `template`. */
  written(value: string, template: string): void {
    if (onlyVariables.test(template.trim())) this.#templates.set(value.trim(), template.trim());
  }

  /** Notes an environment variable that the config uses. */
  variable(name: string, value: string): void {
    this.written(value, `\${${name}}`);
    if (namesSecret(name) || looksSecret(value)) this.add(value, name);
  }

  /** Notes a credential. `certain` is false for a value that may as well be a role or a tenant. */
  add(text: string, name: string, certain = true): string {
    const value = text.trim();
    if (onlyVariables.test(value)) return text;
    if (!certain && this.callers.includes(value)) return this.#templates.get(value) ?? text;
    const distinctive = looksSecret(value) || (certain && isUnusual(value));
    const known = this.#found.get(value)?.served ? undefined : this.#found.get(value);
    const holder = (): string | undefined => Object.keys(process.env).find((key) => process.env[key] === value);
    const standIn = this.#templates.get(value) ?? known?.standIn ?? `\${${(distinctive && holder()) || name}}`;
    if (value) this.#found.set(value, { value, standIn, distinctive: distinctive || known?.distinctive === true });
    return value ? standIn : text;
  }

  /** Notes a credential that the server sent, unless it is a plain word or has been masked already. */
  served(text: string, name: string): void {
    const value = text.trim();
    if (value && !plainWord.test(value) && !/…|\$\{/.test(value) && !this.#found.has(value))
      this.#found.set(value, { value, standIn: `\${${name}}`, distinctive: /^\S{16,}$/.test(value), served: true });
  }

  headers(headers: Record<string, string>, owner: string): Record<string, string> {
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, this.#header(name, value, owner)]));
  }

  #header(header: string, value: string, owner: string): string {
    return isPlainHeader(header) ? value : this.#credential(value, variableName(owner, header), namesSecret(header));
  }

  #credential(value: string, name: string, certain: boolean): string {
    const [, scheme, token] = /^(bearer|basic|token|dpop|apikey) +(.+)$/i.exec(value) ?? [];
    if (scheme && token) {
      if (/^basic$/i.test(scheme)) this.#basic(token, name);
      const standIn = `${scheme} ${this.add(token, name)}`;
      this.#found.set(value, { value, standIn, distinctive: true });
      return standIn;
    }
    // Servers echo one cookie or one parameter as readily as the whole header.
    const shown = this.add(value, name, certain);
    for (const part of value.split(/[\s;,"]+/)) this.#encoded(part.replace(/^[\w.-]+=(?=[^=]|$)/, ''), name, certain);
    return shown;
  }

  #encoded(value: string, name: string, certain = true): string {
    const standIn = this.add(value, name, certain);
    this.add(percentDecode(value), /\w+/.exec(standIn)?.[0] ?? name, certain);
    return standIn;
  }

  #basic(token: string, name: string): void {
    const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(token, 'base64').toString()) ?? [];
    if (user === undefined || password === undefined) return;
    // Some APIs put the key where the user name goes.
    for (const part of [`${user}:${password}`, password || user]) this.add(part, name);
    if (looksSecret(user)) this.add(user, name);
  }

  /** Works on any text that holds a URL, such as a connection string. */
  url(text: string, owner: string): string {
    const add = (value: string, key: string): string => this.#encoded(value, variableName(owner, key));
    const shown = text
      .replace(/(?<=:\/\/)([^/?#:\s]*:)?([^/?#\s]+)(?=@)/, (_all, user = '', secret) => user + add(secret, 'password'))
      .replace(/(?<=[?&;])([^=&;#]+)=([^&;#]+)/g, (all, key, value) =>
        namesSecret(key) || looksSecret(value) || this.#found.has(value) ? `${key}=${add(value, key)}` : all,
      )
      .replace(/(?<=\w\/)[\w-]+(?=[/?]|$)/g, (part) =>
        /^https?:/i.test(text) && looksSecret(part) ? add(part, 'path') : part,
      );
    return shown === text ? text : (this.#templates.get(text) ?? shown);
  }

  env(env: Record<string, string>, owner: string): Record<string, string> {
    return Object.fromEntries(Object.entries(env).map(([key, value]) => [key, this.#setting(key, value, owner)]));
  }

  command(argv: readonly string[], owner: string): string[] {
    return argv.map((word, index) => {
      if (index === 0) return word;
      const [, key, value] = /^(-*[\w.-]+)=(.*)$/s.exec(word) ?? [];
      if (key && value) return `${key}=${this.#setting(key, value, owner)}`;
      const flag = /^-[\w-]+$/.exec(argv[index - 1] ?? '')?.[0];
      return word.startsWith('-') ? word : this.#setting(flag ?? `argument${index}`, word, owner);
    });
  }

  #setting(key: string, value: string, owner: string): string {
    if (/^(true|false|yes|no|on|off|0|1)$/i.test(value)) return value;
    const [, header, content] = /^([\w-]+): ?(?!\/\/)(.+)$/.exec(value) ?? [];
    if (header && content && namesSecret(header)) return `${header}: ${this.#header(header, content, owner)}`;
    const shown = this.url(value, owner);
    if (namesSecret(key) || /^bearer /i.test(value)) return this.#credential(value, variableName(owner, key), true);
    // What the config takes from the environment is kept out of the file for a reason.
    if (looksSecret(value) || this.#templates.has(value)) return this.add(value, variableName(owner, key), false);
    return shown.replace(/("([\w-]+)"\s*:\s*")([^"]+)/g, (all, start, member, content) =>
      namesSecret(member) ? start + this.#credential(content, variableName(owner, member), true) : all,
    );
  }
}
