import { fold, formOf, holds, isTelling, looksLikeId } from '../../judge/tenancy/forms.js';
import { namesId } from '../../judge/tenancy/names.js';
import type { Value } from '../../judge/tenancy/values.js';
import { remember } from '../../model/collections.js';
import type { JsonObject } from '../../model/json.js';
import type { Caller, Item } from '../../survey/model.js';
import type { Reply } from '../../wire/connection.js';
import type { Slot } from './slots.js';

/** A value that a caller was given. */
export interface Held extends Value {
  /** The item that gave it. Empty for a value from the config. */
  source: string;
  /** A search found it, or a completion or the config suggested it, so it need not be the caller's own. */
  offered?: 'search' | 'suggestion';
  /** The request whose answer held it, if that was made from another value. */
  via?: Use;
}

/** A request that a caller was served. */
export interface Sample {
  item?: Item;
  args: JsonObject;
  reply: Reply;
}

/** A harvested value that a caller was served for in a slot. */
export interface Use extends Sample {
  slot: Slot;
  held: Held;
  /** Whether the names of the slot and the value go together. Otherwise the value was a guess. */
  matched: boolean;
  /** Only part of the value was sent, as text to search for. */
  searched: boolean;
  /** Other values of the same kind. */
  spares: Held[];
}

/** A caller's answer for an invented value. */
export interface Missing {
  slot: Slot;
  value: string;
  answer: Reply;
}

/** What one principal is told about its own things. */
export interface Holdings {
  caller: Caller;
  /** The values that it was given each time that it asked. */
  values: Held[];
  /** Every value that it was given outright, even once, folded. */
  seen: Set<string>;
  /** Every value that it was offered, folded. */
  offered: Set<string>;
  /** Its plain requests that another caller gets another answer to. */
  personal: Sample[];
  uses: Use[];
  /** Its answers for invented values, by `questionOf`. */
  missing: Map<string, Missing>;
}

export const emptyHoldings = (caller: Caller): Holdings => ({
  caller,
  values: [],
  seen: new Set(),
  offered: new Set(),
  personal: [],
  uses: [],
  missing: new Map(),
});

/** A value from the config. */
export const declared = (text: string, key = ''): Held => ({ text, key, parent: '', record: [], source: '' });

const leaders = new WeakMap<Value['record'], string>();
const lines = new WeakMap<Value['record'], string>();

/** Whether a value is the one that its record is known by. */
export const leads = ({ record, text }: Value): boolean =>
  remember(
    leaders,
    record,
    () => (record.find((it) => namesId(it.key) || looksLikeId(it.text)) ?? record[0])?.text ?? '',
  ) === text;

/** Whether a record is a line that lists several objects, so that what it says of one is not true of the rest. */
function runsOn({ record }: Value): boolean {
  const ids = new Map(record.filter(({ text }) => looksLikeId(text)).map(({ text, key }) => [text, key]));
  return [...ids.values()].filter((key) => !namesId(key)).length > 2;
}

/** Whether a value is the id or title of an object under `shared`, and not a mere reference to one. */
export const namesShared = (value: Value, isShared: (text: string) => boolean): boolean =>
  isShared(value.text) && (leads(value) || formOf(value.text) === 'phrase') && !runsOn(value);

/** A small number says nothing apart from where it stands: the 2 of a count is not ticket 2. */
export const isSmall = (text: string): boolean => formOf(text) === 'integer' && !isTelling(text);

/** Whether a value, or the record that it stands in, holds one of some texts. */
export function mentions({ text, record }: Value, texts: readonly string[]): boolean {
  const line =
    record.length > 0 ? remember(lines, record, () => fold(record.map((it) => it.text).join(' | '))) : fold(text);
  return texts.some((other) => holds(line, fold(other)));
}

/** Whether a value names an object that some texts mark, and not one that such an object refers to. */
export const isMarked = (value: Value, texts: readonly string[]): boolean =>
  mentions(leads(value) ? value : { ...value, record: [] }, texts);

/** Whether another caller was given an owner's value too, or the value that led to it. */
export function alsoHeld(held: Held, other: Holdings): boolean {
  const text = fold(held.text);
  const direct = isSmall(text)
    ? other.values.some((own) => own.text === text && own.key === held.key && own.source === held.source)
    : other.seen.has(text) || (held.offered !== undefined && other.offered.has(text));
  const { via } = held;
  if (direct || !via) return direct;
  // Where both followed the same value, the answers themselves show what is common.
  const bothFollowed = other.uses.some((use) => use.slot === via.slot && use.held.text === via.held.text);
  return !bothFollowed && alsoHeld(via.held, other);
}
