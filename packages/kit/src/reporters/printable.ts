const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}]/gu;
const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

// CI runners obey `##[error]`, `##vso[…]` and `##teamcity[…]` anywhere in a line, and `::error` at its start.
// Any word's start may become a line's, but `std::error` and `[::ffff:0:0]` stay as they are.
const COMMAND = /#(?=#\w*\[)|(?<=^|[^\w[]|\\[nrt]):(?=:[a-z])/gi;

const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Spells out the first character of whatever a CI runner would take for a command. */
export const withoutCommands = (text: string): string => text.replace(COMMAND, escapeUnit);

/**
 * One line that a terminal or a CI runner shows and does not obey: escapes, line breaks, invisible characters and
 * commands are spelled out. The spelling is JSON's, so a line of JSON keeps its meaning.
 */
export const printable = (text: string): string =>
  withoutCommands(text).replace(
    UNPRINTABLE,
    (character) => NAMED[character] ?? character.split('').map(escapeUnit).join(''),
  );

/** As `printable`, for text whose line breaks are meant. */
export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

/** Indented JSON that is safe to print. */
export const printableJson = (value: unknown): string => printableLines(JSON.stringify(value, null, 2));
