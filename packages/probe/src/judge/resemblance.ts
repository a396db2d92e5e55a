import { dig, elements, type JsonObject, strings } from '../model/json.js';
import type { Answers, Observation, Validation } from '../model/observation.js';
import { delivers, described, payloadsOf, textOf } from './answer.js';
import { alike, masking } from './compare.js';
import { inputSchemaOf, showsContent, wordsOf } from './disclosure.js';

/** An envelope such as `{ status, message }` holds refusals and results alike. Records have more to them. */
export const FIELDS_OF_A_RECORD = 3;
const SHARE_OF_WORDS = 0.6;

/** The paths to the strings and numbers in a value. */
function fieldsOf(value: unknown, path = ''): string[] {
  if (typeof value !== 'object' || value === null) return /string|number/.test(typeof value) ? [path] : [];
  return Object.entries(value).flatMap(([key, member]) =>
    fieldsOf(member, Array.isArray(value) ? `${path}[]` : `${path}.${key}`),
  );
}

function sameFields({ hidden, missing }: Answers, control: Observation): boolean {
  const fields = (answer: Observation): Set<string> => new Set(payloadsOf(answer).flatMap((it) => fieldsOf(it)));
  const [own, theirs, common] = [fields(hidden), fields(control), fields(missing)];
  const telling = [...own].filter((path) => theirs.has(path) && !common.has(path));
  const records = telling.length >= FIELDS_OF_A_RECORD || telling.some((path) => path.includes('[]'));
  return records && [...own].every((path) => theirs.has(path));
}

/** Whether a result is the item's own, going by what its owner gets. `again` is a second sample of that. */
export const likeControl = (answers: Answers, control: Observation, names: string[], again = control): boolean =>
  alike(answers.hidden, control, names, again) ||
  showsContent(answers.hidden, answers.missing, control) ||
  sameFields(answers, control);

/** Whether a result is more than text, which no refusal is. */
export function isMedia({ response }: Observation): boolean {
  const blocks = ['content', 'contents'].flatMap((key) => elements(dig(response, 'result', key)));
  return blocks.some((block) => ['data', 'blob', 'resource'].some((key) => dig(block, key) !== undefined));
}

/** Whether an answer has most of the words that this server's validation has and its answer for a missing item lacks. */
export function likeValidation({ hidden, missing }: Answers, { answer, names }: Validation): boolean {
  const words = (text: string): Set<string> => new Set(text.toLowerCase().match(/\p{L}+/gu));
  const [said, common] = [words(textOf(hidden)), words(`text ${textOf(missing)} ${names.join(' ')}`)];
  const telling = [...words(masking(names.filter(({ length }) => length > 3))(textOf(answer)))].filter(
    (word) => !common.has(word),
  );
  const shared = telling.filter((word) => said.has(word));
  return alike(hidden, answer, names) || (shared.length > 1 && shared.length >= telling.length * SHARE_OF_WORDS);
}

/** What a caller gets for an item that it has, or had, a right to. `usual` is an answer that is known to be the item's. */
export function judgeUse(
  answers: Answers,
  { usual, names, refusals }: { usual?: Observation; names: string[]; refusals: readonly RegExp[] },
): 'served' | 'refused' | 'unclear' {
  const { hidden, missing } = answers;
  if (hidden.failure) return 'unclear';
  if (!delivers(hidden) || described(hidden, refusals) || alike(hidden, missing, names)) return 'refused';
  return !usual || likeControl(answers, usual, names) ? 'served' : 'unclear';
}

/** Whether an error that is not worded as validation is may be that all the same: it has its code, or names an argument. */
export function mayBeValidation(
  { hidden, missing, definition }: Answers & { definition?: JsonObject },
  { answer }: Validation,
): boolean {
  const [code, validating, unknown] = [hidden, answer, missing].map(({ response }) => dig(response, 'error', 'code'));
  const words = wordsOf(textOf(hidden));
  const required = strings(dig(inputSchemaOf(definition), 'required'));
  return (code !== undefined && code === validating && code !== unknown) || required.some((name) => words.has(name));
}
