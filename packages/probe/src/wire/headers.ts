import { remember } from '../model/collections.js';

type Headers = Record<string, string>;

const SETS_KEPT = 64;

// Sessions and cookies are credentials too.
function withoutSecrets(headers: Headers): Headers {
  const cookies = headers['set-cookie'];
  return {
    ...headers,
    ...(cookies && { 'set-cookie': cookies.replace(/=[^;]*/g, '=…') }),
    ...(headers['mcp-session-id'] && { 'mcp-session-id': '${SESSION}' }),
  };
}

/** A function that gives headers as they go on record. A run keeps many answers, so equal sets share one object. */
export function headerRecorder(): (headers: Headers) => Headers {
  const recent = new Map<string, Headers>();
  return (headers) => {
    if (recent.size > SETS_KEPT) recent.clear();
    return remember(recent, JSON.stringify(headers), () => withoutSecrets(headers));
  };
}
