/** An error may repeat whatever a caller sent, and the search is not cheap. */
const SEARCHED = 50_000;
/** Where a stack trace starts, in Python, PHP, Go, Rust, Ruby, and the languages that write "at": as text or as JSON. */
const START =
  /Traceback \(most recent|File \\?".{1,300}", line \d|Stack trace:|#0 \S{1,300}\(\d+\)|goroutine \d+ \[|stack backtrace:|(?<![\w/.-])[\w/.-]{1,300}\.rb:\d+:in |(?:\n|\\n|")(?: |\t|\\t){0,8}at [^\n]{1,300}?(?::\d+[:)]|:line \d)|"(?:stack|stack_?[tT]race|trace|traceback)":/;
/** The lines that belong to it: indented, numbered as by PHP, a file and line, or above one as in Go. */
const FRAMES = /.*(?:\r?\n(?:[ \t].*|#\d+ .*|\/\S{1,300}:\d.*|.*(?=\r?\n\t(?!at ))))*/;
const TRACE = new RegExp(`(?:${START.source})${FRAMES.source}`, 'g');

/** What comes after a trace stays, since Python puts the cause there. */
export function withoutTrace(text: string): string {
  const head = text.slice(0, SEARCHED);
  const rest = head.replace(TRACE, '');
  return rest === head ? text : rest.trim();
}
