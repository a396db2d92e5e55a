import { unescape as percentDecode } from 'node:querystring';
import { looksSecret, namesSecret } from './secrets.js';

export const basicAuthorization = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

/** `fetch` refuses `user:password@` in a URL, so it becomes the header that it stands for. */
export function liftUserinfo(text: string): { url: string; headers: Record<string, string> } {
  const url = new URL(text);
  const { username, password } = url;
  if (!username && !password) return { url: url.href, headers: {} };
  url.username = url.password = '';
  return {
    url: url.href,
    headers: { authorization: basicAuthorization(percentDecode(username), percentDecode(password)) },
  };
}

/** The URL that an anonymous caller would use. */
export function withoutCredentials(text: string): string {
  const url = new URL(liftUserinfo(text).url);
  for (const [key, value] of [...url.searchParams])
    if (namesSecret(key) || looksSecret(value)) url.searchParams.delete(key);
  return url.href;
}

export const lowerCaseNames = (headers: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
