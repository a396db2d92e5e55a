import pLimit, { type LimitFunction } from 'p-limit';
import { succeeded, textOf } from '../judge/answer.js';
import { differences, masking, outline, type Shape, shapeOf } from '../judge/compare.js';
import { wordsOf } from '../judge/disclosure.js';
import { remember } from '../model/collections.js';
import type { Reply } from '../wire/connection.js';

/** One question, asked about a hidden name and about names that do not exist. */
export interface Question {
  name: string;
  ask(name: string): Promise<Reply>;
  /** The forms in which a name goes on the wire, and so may be echoed. */
  forms(name: string): string[];
  decoys(count: number, near?: boolean): string[];
  /** Whether a word names something that the caller is listed. */
  isVisible(word: string): boolean;
  /** How often a difference must show. */
  rounds: number;
  /** The hidden name is asked about at most twice, and never again after a result. */
  writes?: boolean;
  /** What earlier questions of its kind have shown. The answer to this one is added. */
  precedents: Precedent[];
}

/** How the hidden name's answer compares with a missing one's. */
export interface Contrast {
  hidden: Reply;
  missing: Reply;
  /** The paths that differed every time. Empty if the answers are the same. */
  where: string[];
}

/** Samples of an answer that a hidden name has got, and what it was found to show. */
export interface Precedent extends Omit<Contrast, 'hidden'> {
  samples: Shape[];
}

/** What one caller's decoys have shown. */
export interface Noise {
  /** Values seen at paths that vary among decoys, such as the name of the replica that answered. */
  volatile: Map<string, Set<string | undefined>>;
  /** How often each body has come for hidden names and never for a decoy. */
  sightings: Map<string, number>;
  /** Decoys are asked for one question at a time, since each may set the precedent for the next. */
  inTurn: LimitFunction;
}

export const noNoise = (): Noise => ({ volatile: new Map(), sightings: new Map(), inTurn: pLimit(1) });

const VALUES_KEPT = 32;
const EXTRA_DECOYS = 12;
const PRECEDENTS_KEPT = 24;

/** A difference also repeats across items, which matters where each is deleted before it can be asked for four times. */
const SIGHTINGS_NEEDED = 8;

function learn({ volatile }: Noise, decoys: readonly Shape[]): void {
  for (const path of new Set(decoys.flatMap((shape) => [...shape.keys()]))) {
    const values = new Set(decoys.map((shape) => shape.get(path)));
    // Words that vary for one item's decoys must not excuse those words for another item.
    const wordless = path.startsWith('headers.') || [...values].every((value) => /^[\d.]+$/.test(value ?? ''));
    if (values.size === 1 || !wordless) continue;
    const seen = remember(volatile, path, () => new Set());
    for (const value of values) if (seen.size < VALUES_KEPT) seen.add(value);
  }
}

const unexcused = ({ volatile }: Noise, subject: Shape, references: readonly Shape[]): string[] =>
  differences(subject, references).filter((path) => !volatile.get(path)?.has(subject.get(path)));

/** Asks about decoys and the hidden name in turn, until a difference has either repeated or gone. */
async function againstDecoys(question: Question, noise: Noise, first: Reply): Promise<Contrast & Precedent> {
  const { name, ask, rounds, writes } = question;
  const far = question.decoys(rounds * 2);
  const missing = await ask(far[0] ?? name);
  const near = question.decoys(2, true);
  const mask = masking([name, ...far, ...near].flatMap(question.forms));
  const shape = (reply: Reply): Shape => shapeOf(reply, mask, true);
  const body = (reply: Reply): string => outline(shapeOf(reply, mask));
  const [references, samples] = [[] as Shape[], [shape(first)]];
  let hidden = first;
  let where: string[] | undefined;
  const result = (paths: string[]): Contrast & Precedent => ({
    hidden,
    missing,
    where: paths,
    // Words that vary among this name's decoys must not excuse those words for another name.
    samples: paths.length === 0 && new Set(references.map(outline)).size === 1 ? references : samples,
  });
  /** The paths that still differ, once this decoy's answer is known too. */
  const narrow = (decoy: Reply): string[] => {
    if (!decoy.failure) references.push(shape(decoy));
    noise.sightings.set(body(decoy), Number.NEGATIVE_INFINITY);
    learn(noise, references);
    where = unexcused(noise, shape(hidden), references).filter((path) => where?.includes(path) ?? true);
    return where;
  };
  const another = (): Promise<Reply> => ask(far[references.length % far.length] ?? name);

  if (missing.failure || narrow(missing).length === 0) return result([]);
  // A result where the decoy gets an error is the judge's to repeat.
  if (succeeded(hidden) && !succeeded(missing)) return result(where ?? []);
  for (let round = 0; round < rounds; round++) {
    if (round > 0) {
      // Two decoys in a row, so that replicas taking turns cannot line up with the hidden name.
      const decoy = await another();
      if (!writes || (round === 1 && !succeeded(hidden))) hidden = await ask(name);
      if (hidden.failure) return result([]);
      if (succeeded(hidden) && !succeeded(missing)) return result(differences(shape(hidden), references));
      samples.push(shape(hidden));
      narrow(decoy);
    }
    if (narrow(await another()).length === 0) return result([]);
    const seen = (noise.sightings.get(body(hidden)) ?? 0) + 1;
    noise.sightings.set(body(hidden), seen);
    if (seen >= SIGHTINGS_NEEDED) break;
  }

  // A small number or a header takes few values, so a few decoys can agree by chance.
  const slight = (path: string): boolean => path.startsWith('headers.') || body(hidden) === body(missing);
  for (let extra = 0; extra < EXTRA_DECOYS && where?.every(slight); extra++) {
    if (narrow(await another()).length === 0) return result([]);
  }

  // A server may suggest visible names that are close to the one asked for. It does so for a close decoy too.
  // No other answer is excused that way, since an id one digit away may be a third tenant's.
  if (!succeeded(hidden) && [...wordsOf(`${textOf(hidden)} ${textOf(missing)}`)].some(question.isVisible)) {
    const close: Shape[] = [];
    for (const decoy of near) close.push(shape(await ask(decoy)));
    if (!differences(shape(hidden), close).some((path) => where?.includes(path))) return result([]);
  }
  return result(where ?? []);
}

/** How a hidden name's answer compares with a missing one's. An answer with a precedent needs no decoy of its own. */
export async function contrast(question: Question, noise: Noise): Promise<Contrast> {
  const { name, precedents } = question;
  const first = await question.ask(name);
  if (first.failure) return { hidden: first, missing: first, where: [] };
  const shape = shapeOf(first, masking(question.forms(name)), true);
  const byPrecedent = (): Contrast | undefined => {
    const twin = precedents.find(({ samples }) => unexcused(noise, shape, samples).length === 0);
    return twin && { hidden: first, missing: twin.missing, where: twin.where };
  };
  async function afresh(): Promise<Contrast> {
    const { samples, ...found } = await againstDecoys(question, noise, first);
    const { hidden, missing, where } = found;
    const settled = !hidden.failure && !missing.failure && (where.length === 0 || !succeeded(hidden));
    if (settled && precedents.length < PRECEDENTS_KEPT) precedents.push({ missing, where, samples });
    return found;
  }
  return byPrecedent() ?? noise.inTurn(async () => byPrecedent() ?? afresh());
}
