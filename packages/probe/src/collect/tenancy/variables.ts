import { formOf } from '../../judge/tenancy/forms.js';
import { nounsIn, shareNoun } from '../../judge/tenancy/names.js';
import type { Value } from '../../judge/tenancy/values.js';
import { variablesOf } from '../../make/template.js';
import type { Caller } from '../../survey/model.js';
import type { Survey } from '../survey.js';
import { isScope, subjectOf } from './matching.js';
import { slotsOf } from './slots.js';

const URIS = 50;

const decoded = (text: string): string => new URLSearchParams(`=${text.replaceAll('+', '%2B')}`).get('') ?? text;

/** What stands in a URI for each variable of a template that covers it. */
function variablesIn(uri: string, template: string): Value[] {
  const path = template.replace(/\{[?&#][^}]*\}/g, '');
  const [head = '', ...literals] = path.split(/\{[^}]*\}/);
  const record: Value[] = [];
  let rest = uri.replace(/[?#].*/s, '').slice(head.length);
  variablesOf(path).forEach((key, index) => {
    const after = literals[index] ?? '';
    const end = after ? rest.indexOf(after) : rest.length;
    if (end > 0) record.push({ text: decoded(rest.slice(0, end)), key, parent: template, record });
    rest = rest.slice(end + after.length);
  });
  return record;
}

/** The values of template variables in some URIs, so that each can be tried by itself. */
export const templateValues = (survey: Survey, caller: Caller, values: readonly Value[]): Value[] =>
  values
    .filter(({ text }) => formOf(text) === 'uri')
    .slice(0, URIS)
    .flatMap(({ text }) => survey.templatesOver(caller, text).flatMap((template) => variablesIn(text, template)));

/** The halves of names such as `acme/ledger`, under the two parameters of a tool that takes them apart. */
export function halvedValues(survey: Survey, source: string, values: readonly Value[]): Value[] {
  const whole = values.filter(({ text }) => /^[\w.-]+\/[\w.-]+$/.test(text)).slice(0, URIS);
  const tools = whole.length > 0 ? [...survey.items.tool.values()] : [];
  const takers = tools.map((item) => slotsOf(item).filter(({ required }) => required));
  return whole.flatMap(({ text, key, parent }) => {
    const about = nounsIn(`${key} ${parent} ${source}`);
    const slots = takers.find(([scope, name]) => scope && name && isScope(scope) && shareNoun(subjectOf(name), about));
    const record: Value[] = [];
    for (const [index, half] of slots ? text.split('/').entries() : [])
      record.push({ text: half, key: slots?.[index]?.key ?? '', parent, record });
    return record;
  });
}
