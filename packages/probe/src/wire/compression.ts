import { pipeline, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { HttpResponse } from './network.js';

// With these flush modes an empty body, as for a 202, is no error.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const decoders = new Map([
  ['gzip', unzip],
  ['deflate', unzip],
  ['br', (): Transform => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** The kit asks for no compression, which would hold back events. Some servers compress all the same. */
export function decompressed(response: HttpResponse): HttpResponse {
  const { 'content-encoding': coding = '', 'content-length': _length, ...headers } = response.headers;
  const decoder = decoders.get(coding.toLowerCase());
  return decoder ? { ...response, headers, body: pipeline(response.body, decoder(), () => {}) } : response;
}
