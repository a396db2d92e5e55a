import { defineCheck, part } from '@mcp-exposure/probe';
import { spec } from '../sources.js';

export const wellFormed = defineCheck({
  id: 'transport/well-formed',
  requirement:
    'Each request gets its own answer, a session is known to whichever replica takes the request, and stdout holds only messages.',
  source: spec('basic/transports'),
  fix: 'Answer each request on the stream that it came on, share sessions among replicas or make them sticky, and log to stderr.',
  // It has no use for any exchange, but it must come after them all.
  keeps: () => false,
  async *run({ survey }) {
    for (const [cause, { principal, protocol, message, exchanges }] of survey.notes) {
      const sentence = `${message.replace(/^./, (first) => first.toUpperCase())}.`;
      yield part.warn(
        { name: principal, protocol },
        { severity: 'hygiene', cause, items: [], message: sentence, exchanges },
      );
    }
    yield part.pass();
  },
});
