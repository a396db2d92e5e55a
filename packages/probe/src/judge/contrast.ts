import { remember } from '../model/collections.js';
import type { Reply } from '../wire/connection.js';
import { succeeded, textOf } from './answer.js';
import { differences, masking, outline, type Shape, shapeOf } from './compare.js';
import { wordsOf } from './disclosure.js';

/** One question, asked about a hidden name and about names that do not exist. */
export interface Question {
  name: string;
  ask(name: string): Promise<Reply>;
  decoys(count: number, near?: boolean): string[];
  /** Whether a word names something that the caller is listed. */
  isVisible(word: string): boolean;
  /** How often a difference must show. */
  rounds: number;
  /** Whether a result, where the decoy gets an error, is proof without a repeat. */
  trustSuccess: boolean;
  /** Questions of one family differ only in the last word of the name and in their arguments. */
  family?: string;
}

/** How the hidden name's answer compares with a missing one's. */
export interface Contrast {
  hidden: Reply;
  missing: Reply;
  /** The paths that differed every time. Empty if the answers are the same. */
  where: string[];
}

/** What earlier questions on one connection have shown. */
export interface Experience {
  /** Differences that have already repeated, by outline. */
  confirmed: Map<string, string[]>;
  /** Values seen at paths that vary among decoys, such as the name of the replica that answered. */
  volatile: Map<string, Set<string | undefined>>;
  /** How often each body has come for hidden names and never for a decoy. */
  sightings: Map<string, number>;
  /** By family, the answers that hidden names have got, each with what it showed. */
  siblings: Map<string, (Omit<Contrast, 'hidden'> & { shape: Shape })[]>;
}

const VALUES_KEPT = 32;
const EXTRA_DECOYS = 12;
const SIBLINGS_KEPT = 12;

/** A difference also repeats across items, which matters where each is deleted before it can be asked for four times. */
const SIGHTINGS_NEEDED = 8;

function learn({ volatile }: Experience, decoys: readonly Shape[]): void {
  for (const path of new Set(decoys.flatMap((shape) => [...shape.keys()]))) {
    const values = new Set(decoys.map((shape) => shape.get(path)));
    // Words that vary for one item's decoys must not excuse those words for another item.
    const wordless = path.startsWith('headers.') || [...values].every((value) => /^[\d.]+$/.test(value ?? ''));
    if (values.size === 1 || !wordless) continue;
    const seen = remember(volatile, path, () => new Set());
    for (const value of values) if (seen.size < VALUES_KEPT) seen.add(value);
  }
}

/** No experience yet. */
export const inexperience = (): Experience => ({
  confirmed: new Map(),
  volatile: new Map(),
  sightings: new Map(),
  siblings: new Map(),
});

/** Asks about a decoy, the hidden name and another decoy, until a difference has either repeated or gone. */
async function againstDecoys(question: Question, experience: Experience, eager?: Reply): Promise<Contrast> {
  const { name, ask, rounds } = question;
  const [first = name] = question.decoys(1);
  const missing = await ask(first);
  let hidden = eager ?? (await ask(name));
  const result = (where: string[]): Contrast => ({ hidden, missing, where });
  if (hidden.failure || missing.failure) return result([]);

  const quick = masking([name, first]);
  const pair = [shapeOf(hidden, quick, true), shapeOf(missing, quick, true)] as const;
  let where = differences(pair[0], [pair[1]]);
  if (where.length === 0 || (question.trustSuccess && succeeded(hidden) && !succeeded(missing))) return result(where);
  const signature = [where, ...pair.map(outline)].join('\n\n');
  const known = experience.confirmed.get(signature);
  if (known) return result(known);

  const far = question.decoys(rounds * 2);
  const near = question.decoys(2, true);
  const mask = masking([name, first, ...far, ...near]);
  const shape = (reply: Reply): Shape => shapeOf(reply, mask, true);
  const references: Shape[] = [];
  const { sightings } = experience;
  const body = (reply: Reply): string => outline(shapeOf(reply, mask));
  const refer = (reply: Reply): void => {
    references.push(shape(reply));
    sightings.set(body(reply), Number.NEGATIVE_INFINITY);
  };
  refer(missing);
  const askDecoy = async (): Promise<void> => {
    const reply = await ask(far[references.length % far.length] ?? first);
    if (!reply.failure) refer(reply);
  };

  const remaining = (): string[] => {
    learn(experience, references);
    const subject = shape(hidden);
    return differences(subject, references).filter((path) => !experience.volatile.get(path)?.has(subject.get(path)));
  };

  for (let round = 0; round < rounds; round++) {
    // Two decoys in a row, so that replicas taking turns cannot line up with the hidden name.
    if (round > 0) {
      await askDecoy();
      hidden = await ask(name);
      if (hidden.failure) return result([]);
    }
    await askDecoy();
    where = remaining().filter((path) => round === 0 || where.includes(path));
    if (where.length === 0) return result([]);
    const seen = (sightings.get(body(hidden)) ?? 0) + 1;
    sightings.set(body(hidden), seen);
    if (seen >= SIGHTINGS_NEEDED) break;
  }

  // A small number or a header takes few values, so a few decoys can agree by chance.
  const slight = (path: string): boolean =>
    path.startsWith('headers.') || outline(shape(hidden)) === outline(shape(missing));
  for (let extra = 0; extra < EXTRA_DECOYS && where.every(slight); extra++) {
    await askDecoy();
    where = remaining().filter((path) => where.includes(path));
    if (where.length === 0) return result([]);
  }

  // A server may suggest visible names that are close to the one asked for. It does so for a close decoy too.
  // No other answer is excused that way, since an id one digit away may be a third tenant's.
  if (!succeeded(hidden) && [...wordsOf(`${textOf(hidden)} ${textOf(missing)}`)].some(question.isVisible)) {
    const close: Shape[] = [];
    for (const decoy of near) close.push(shape(await ask(decoy)));
    if (!differences(shape(hidden), close).some((path) => where.includes(path))) return result([]);
  }
  experience.confirmed.set(signature, where);
  return result(where);
}

/** How a hidden name's answer compares with a missing one's. */
export async function contrast(question: Question, experience: Experience): Promise<Contrast> {
  const { name, ask, family } = question;
  if (family === undefined) return againstDecoys(question, experience);
  const siblings = remember(experience.siblings, family, () => []);
  const exactly = (reply: Reply): Shape => shapeOf(reply, masking([name]), true);
  const hidden = siblings.length > 0 ? await ask(name) : undefined;
  const shape = hidden && exactly(hidden);
  // The very refusal that a sibling got needs no decoy of its own, which halves the requests on a long list.
  const twin = shape && siblings.find((sibling) => differences(shape, [sibling.shape]).length === 0);
  if (hidden && twin) return { hidden, missing: twin.missing, where: twin.where };

  const found = await againstDecoys(question, experience, hidden);
  const { missing, where } = found;
  const refused = !found.hidden.failure && !missing.failure && !succeeded(found.hidden);
  if (refused && siblings.length < SIBLINGS_KEPT) siblings.push({ missing, where, shape: exactly(found.hidden) });
  return found;
}
