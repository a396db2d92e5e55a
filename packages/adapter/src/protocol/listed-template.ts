/** A URI template, as far as the filter needs one. */
export interface Template {
  /** The variables, if the URI fits. */
  match(uri: string): Record<string, string> | undefined;
  /** The URI for some values. A variable without one stays in braces. */
  expand(values: Readonly<Record<string, string>>): string;
}

/** Fixed text, then a run of characters other than `stops`, if there are any. */
interface Step {
  text: string;
  stops?: string;
  optional?: boolean;
}

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;

/**
 * Reads any RFC 6570 template that another server lists. It tells whether a URI fits, and leaves the variables to that
 * server. It takes linear time, where the SDKs' regular expressions backtrack on a caller's URI.
 */
export function listedTemplate(template: string): Template {
  const steps: Step[] = [];
  let from = 0;
  for (const { 0: whole, 1: operator = '', 2: names = '', index } of template.matchAll(EXPRESSION)) {
    const spans = operator === '+' || names.includes('*') || (operator === '/' && names.includes(','));
    steps.push({ text: asInUrl(template.slice(from, index)) });
    if (/[#?&;]/.test(operator)) steps.push({ text: operator, stops: operator === ';' ? '/' : '', optional: true });
    else steps.push({ text: operator === '+' ? '' : operator, stops: spans ? '' : '/' });
    from = index + whole.length;
  }
  steps.push({ text: asInUrl(template.slice(from)) });
  const start = (steps[0] as Step).text.replace(/^[\w+.-]+:/, (scheme) => scheme.toLowerCase());
  steps[0] = { text: start };

  return {
    match: (uri) => (uri.startsWith(start) && fits(steps, uri) ? {} : undefined),
    expand: (values) =>
      template.replace(EXPRESSION, (whole, operator: string, name: string) => {
        const value = values[name.replace('*', '')];
        if (typeof value !== 'string') return /[#?&]/.test(operator) ? '' : whole;
        return (operator === '+' ? '' : operator) + (/[?&;]/.test(operator) ? `${name}=${value}` : value);
      }),
  };
}

function asInUrl(text: string): string {
  return text.replace(/[^!-~]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

/** Tracks every position at which the steps so far could end. */
function fits(steps: readonly Step[], uri: string): boolean {
  let ends = new Uint8Array(uri.length + 1).fill(1, 0, 1);
  for (const { text, stops, optional } of steps) {
    const next = optional ? ends.slice() : new Uint8Array(ends.length);
    let running = false;
    for (let at = text.length; at <= uri.length; at++) {
      const begins = ends[at - text.length] === 1 && uri.startsWith(text, at - text.length);
      if (stops === undefined ? begins : running && !stops.includes(uri[at - 1] as string)) next[at] = 1;
      else running = false;
      running ||= begins;
    }
    ends = next;
  }
  return ends[uri.length] === 1;
}
