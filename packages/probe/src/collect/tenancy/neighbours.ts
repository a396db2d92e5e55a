import { fold, holds } from '../../judge/tenancy/forms.js';
import { receivedIn } from '../../judge/tenancy/values.js';
import type { Harvester } from './harvest.js';
import { declared, type Holdings } from './holdings.js';
import { fits, isScope } from './matching.js';
import { fill, plainArguments, requestFor, type Slot, typeOf } from './slots.js';
import { needsValue } from './sources.js';

const STEPS = 8;
const REQUESTS = 32;
const COUNTED = /^(\D*|.*[-_])(\d{1,9})$/;

/** The ids that are counted next to some known ones, the nearest first. */
function around(ids: readonly string[]): string[] {
  const steps = Array.from({ length: STEPS }, (_, step) => [step + 1, -step - 1]).flat();
  return steps.flatMap((step) =>
    ids.flatMap((id) => {
      const [, prefix, digits = ''] = COUNTED.exec(id) ?? [];
      const next = Number(digits) + step;
      return digits && next > 0
        ? [prefix + String(next).padStart(digits.startsWith('0') ? digits.length : 0, '0')]
        : [];
    }),
  );
}

/**
 * Looks for what a principal `owns` and has not been given, under the ids next to its own. Only the config can say
 * whose an object is that nothing refers to.
 */
export async function seekOwned(harvester: Harvester, holder: Holdings, slots: readonly Slot[]): Promise<void> {
  const { survey, holdings } = harvester;
  const told = [...holder.seen, ...holder.offered].join(' | ');
  const isUsed = (text: string): boolean => holder.uses.some(({ held }) => held.text === text);
  const wanted = new Set(holder.caller.principal.owns?.filter((text) => !holds(told, fold(text)) && !isUsed(text)));
  if (wanted.size === 0) return;

  const queues = slots
    .filter((slot) => slot.item && needsValue(slot) && !isScope(slot))
    .map((slot) => {
      const uses = holdings.flatMap((it) => it.uses.filter((use) => use.slot === slot && !use.searched));
      const known = uses.flatMap(({ held, spares }) => [held, ...spares].map(({ text }) => text));
      const start = known.length === 0 && typeOf(slot) === 'integer' ? ['0'] : known;
      const ids = [...new Set(around(start))].filter((id) => !known.includes(id) && fits(slot, id));
      const own = holder.uses.find((use) => use.slot === slot);
      return { slot, ids, args: own?.args ?? plainArguments(survey, slot.item, holder.caller) };
    });
  const turns = queues.flatMap(({ ids, ...queue }) => ids.map((id, turn) => ({ ...queue, id, turn })));
  for (const { slot, id, args: others } of turns.sort((a, b) => a.turn - b.turn).slice(0, REQUESTS)) {
    const args = fill(others, slot, id);
    const reply = await harvester.ask(holder, slot.name, requestFor(survey, slot.item, args));
    const found = reply ? [...wanted].filter((text) => holds(receivedIn(reply), fold(text))) : [];
    if (!reply || found.length === 0) continue;
    const held = declared(id, 'id');
    held.record = [held, ...found.map((text) => declared(text))];
    holder.uses.push({ item: slot.item, slot, held, spares: [], args, reply, searched: false, matched: true });
    for (const text of found) wanted.delete(text);
    if (wanted.size === 0) return;
  }
}
