import { dig, elements, isObject, type JsonObject, members, strings } from '../model/json.js';
import type { Exchange } from '../model/result.js';
import { textOf } from './answer.js';

const SENTENCE = 16;

/** Whether a name could not be an ordinary word in a sentence. */
export const isDistinctive = (name: string): boolean => /\p{L}[_./:-]+[\p{L}\d{]|\p{Ll}\p{Lu}|\p{L}\d/u.test(name);

/** The words of a text, as names would stand in it: whole, without the punctuation around them. */
export function wordsOf(text: string): Set<string> {
  const words = new Set<string>();
  for (const word of text.replaceAll('\\/', '/').split(/[\s"'`‘’“”,;()[\]<>|*]+/)) {
    words.add(word).add(word.replace(/[.:!?]+$/, ''));
    if (word.includes('=')) for (const side of word.split('=')) words.add(side);
  }
  return words;
}

/** The schema of a tool or ability, or a prompt's arguments in that form. */
export function inputSchemaOf(definition: JsonObject | undefined): unknown {
  const named = elements(definition?.arguments).filter(isObject);
  if (named.length === 0) return definition?.inputSchema ?? definition?.input_schema;
  return {
    type: 'object',
    properties: Object.fromEntries(named.map(({ name }) => [name, { type: 'string' }])),
    required: named.filter(({ required }) => required === true).map(({ name }) => name),
  };
}

/** Whether an answer shows an item's description, schema or values, where the decoy's answer does not. */
export function showsDefinition(definition: JsonObject | undefined, hidden: Exchange, missing: Exchange): boolean {
  if (!definition) return false;
  const [text, baseline] = [textOf(hidden), textOf(missing)];
  const descriptions = members(definition).flatMap(([key, value]) => (key === 'description' ? [String(value)] : []));
  if (descriptions.some((line) => line.length >= SENTENCE && text.includes(line) && !baseline.includes(line)))
    return true;

  const declared = dig(inputSchemaOf(definition), 'properties');
  const properties = Object.entries(isObject(declared) ? declared : {});
  const schemas = members(hidden.response).filter(([key]) => key === 'properties');
  if (properties.some(([name]) => schemas.some(([, value]) => dig(value, name) !== undefined))) return true;
  if (properties.some(([name]) => text.includes(`"properties":{${JSON.stringify(name)}`))) return true;

  const [words, expected] = [wordsOf(text), wordsOf(`${baseline} ${definition.name}`)];
  const shown = (word: string): boolean => words.has(word) && !expected.has(word);
  // Ordinary words turn up in any refusal, so they count only all together.
  if (properties.length > 1 && properties.every(([name]) => shown(name))) return true;
  return properties.some(([name, schema]) => {
    const values = strings(dig(schema, 'enum'));
    const whole = values.length > 1 && values.every(shown) && (values.length > 3 || shown(name));
    return whole || [name, ...values].some((word) => isDistinctive(word) && shown(word));
  });
}

/** Whether an answer holds text from the control's result that neither the decoy's answer nor the request explains. */
export function showsContent(hidden: Exchange, missing: Exchange, control: Exchange): boolean {
  const [text, expected] = [textOf(hidden), `${textOf(missing)} ${strings(hidden.request).join(' ')}`];
  const result = dig(control.response, 'result');
  const body = ['content', 'structuredContent', 'messages', 'contents', 'completion'].map((key) => dig(result, key));
  return members(body).some(
    ([key, value]) =>
      typeof value === 'string' &&
      !/^(type|role|mimeType|uri|name)$/.test(key) &&
      value.length >= SENTENCE &&
      text.includes(value) &&
      !expected.includes(value),
  );
}
