import { type Context, context, createTraceState, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { type Json, METHODS, type Message } from '../protocol/methods.js';
import type { Decision } from './audit.js';

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;

const NAME_ATTRIBUTES: Record<string, string> = {
  tool: 'gen_ai.tool.name',
  ability: 'gen_ai.tool.name',
  prompt: 'gen_ai.prompt.name',
  resource: 'mcp.resource.uri',
};

/** Runs a request in a span, named as OpenTelemetry's conventions for MCP have it. Without an SDK it records nothing. */
export function traced(request: Message, decision: Decision, work: () => Promise<Json>): Promise<Json> {
  // A caller can send any method and any name, and a span's name must be one of few.
  const method = METHODS.has(request.method) ? request.method : '_OTHER';
  const options = { kind: SpanKind.SERVER, attributes: { 'mcp.method.name': method } };

  return trace.getTracer('@mcp-exposure/adapter').startActiveSpan(method, options, parentOf(request), (span) => {
    if (!span.isRecording()) return work();
    function end(failure?: string): void {
      const { kind = '', name, reason } = decision;
      const attribute = NAME_ATTRIBUTES[kind];
      if (attribute && name) span.setAttribute(attribute, name);
      if (attribute && kind !== 'resource' && !reason) span.updateName(`${method} ${name}`);
      span.setAttributes({ 'jsonrpc.request.id': request.id?.toString(), 'mcp_exposure.refusal': reason });
      const type = reason ?? failure;
      if (type) span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
      span.end();
    }
    const working = work();
    working.then(
      (result) => end(result.isError === true ? 'tool_error' : undefined),
      (error: unknown) => end(String(Object(error).code ?? '_OTHER')),
    );
    return working;
  });
}

/** MCP fixes the format as W3C's, whichever propagator the application has set for HTTP. */
function parentOf({ params }: Message): Context {
  const { traceparent, tracestate } = Object(params?._meta);
  const [, traceId, spanId, flags] = (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)) || [];
  if (!traceId || !spanId) return context.active();
  return trace.setSpanContext(context.active(), {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags as string, 16),
    traceState: typeof tracestate === 'string' ? createTraceState(tracestate) : undefined,
    isRemote: true,
  });
}
