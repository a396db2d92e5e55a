import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { MAX_MESSAGE_BYTES } from '../protocol/message.js';

const NEWLINE = 0x0a;

/**
 * Passes on each line that is not blank, or nothing in place of one that is too long, and resolves when the input ends.
 * `readline` would hold a line of any length in memory, and the SDKs' `ReadBuffer` loses its place after a long one.
 */
export async function readLines(input: Readable, onLine: (line: Uint8Array | undefined) => void): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;

  function add(part: Buffer): void {
    size += part.length;
    if (size > MAX_MESSAGE_BYTES) parts = [];
    else parts.push(part);
  }

  function flush(): void {
    const line = size > MAX_MESSAGE_BYTES ? undefined : Buffer.concat(parts);
    [parts, size] = [[], 0];
    if (!line || line.some((byte) => byte > 0x20)) onLine(line);
  }

  input.on('data', (chunk: Buffer | string) => {
    let rest = Buffer.from(chunk);
    for (let at = rest.indexOf(NEWLINE); at >= 0; at = rest.indexOf(NEWLINE)) {
      add(rest.subarray(0, at));
      flush();
      rest = rest.subarray(at + 1);
    }
    add(rest);
  });
  // An input that breaks has ended too.
  await finished(input, { writable: false }).catch(() => undefined);
  flush();
}
