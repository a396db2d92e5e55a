import { SetupError } from '../model/plan.js';

/** A proxy, with the variable that named it. */
export interface NamedProxy {
  url: URL;
  variable: string;
}

/** Whether a URL names this machine. */
export const isLoopback = ({ hostname }: URL): boolean =>
  /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\])$/.test(hostname);

/** The proxy that the environment names for a URL. undici then applies `NO_PROXY`. */
export function proxyFor(target: URL): NamedProxy | undefined {
  if (isLoopback(target)) return undefined;
  const names = [...(target.protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY'] : []), 'http_proxy', 'HTTP_PROXY'];
  const variable = names.find((name) => process.env[name]?.trim());
  if (!variable) return undefined;
  // As for curl, the scheme may be left out.
  const text = `${process.env[variable]}`.trim().replace(/^(?!\w+:\/\/)/, 'http://');
  if (!/^(https?|socks5?):/i.test(text) || !URL.canParse(text))
    throw new SetupError(`${variable} is not a proxy's URL, such as http://proxy.example:3128`);
  return { url: new URL(text), variable };
}
