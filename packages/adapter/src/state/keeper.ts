import { randomUUID } from 'node:crypto';
import type { Log } from '../log.js';
import {
  type Choice,
  type Choices,
  type Deployment,
  decodeChoices,
  deployedValue,
  encodeChoice,
  encodeNote,
  openness,
  valueInForce,
} from './choices.js';
import type { Changes, Store } from './store.js';

/** Reads and writes the records that hold the owner's choices, and puts back those that the store has lost. */
export interface Keeper {
  /** Only a process that is `serving` counts as a deployment. A script that holds the controls may have no policy. */
  read(record: string, deployment: Deployment, serving?: boolean): Promise<{ choices: Choices; revision: string }>;
  /** The records in which this process has seen a choice. */
  known(): string[];
  /** An undefined value resets its control. */
  write(record: string, deployment: Deployment, values: Map<string, string | undefined>): Promise<void>;
}

/** The choices that this process last saw in each record, with the order in which it looked. */
export type Seen = Map<string, { choices: Choices; look: number }>;

let looks = 0;

export function createKeeper(store: Store, seen: Seen, log: Log): Keeper {
  const startedAt = Date.now();
  const lastDeployed = new Map<string, string>();

  /** Whether a choice now lives under a more open policy than its note says. A stricter one after that must win. */
  function hasOpened(name: string, { value, under, at }: Choice, deployed: string): boolean {
    // A replica from before the choice is on its way out, and no later deployment.
    const later = (lastDeployed.get(name) ?? deployed) !== deployed || at <= startedAt;
    lastDeployed.set(name, deployed);
    if (value === undefined || name === 'paused' || openness(name, value) <= 0) return false;
    return under === undefined || (later && openness(name, deployed) > openness(name, under));
  }

  function remember(record: string, choices: Choices, look: number): void {
    if (choices.size > 0 && look > (seen.get(record)?.look ?? 0)) seen.set(record, { choices, look });
  }

  const read: Keeper['read'] = async (record, deployment, serving) => {
    const look = ++looks;
    const known = seen.get(record)?.choices ?? [];
    const fields = (await store.read('settings', record)) ?? {};
    const choices = decodeChoices(fields);
    const repairs: Changes[] = [];

    for (const [name, ours] of known) {
      if (!isLost(name, ours, choices.get(name), deployment)) continue;
      choices.set(name, ours);
      repairs.push(encodeChoice(name, ours), { revision: randomUUID() });
    }
    const restoring = repairs.length > 0;
    for (const [name, choice] of serving ? choices : []) {
      const under = deployedValue(name, deployment);
      if (!hasOpened(name, choice, under)) continue;
      choices.set(name, { ...choice, under });
      repairs.push(encodeNote(name, { ...choice, under }));
    }
    remember(record, choices, look);

    if (restoring) {
      const message = `The store has lost settings of ${record}, so those that restrict it are being put back.`;
      log({ level: 'error', event: 'settings_restored', message });
    }
    // This request is decided rightly whether or not they are saved, and the next one tries again.
    if (repairs.length > 0) await store.write('settings', record, Object.assign({}, ...repairs)).catch(() => undefined);
    return { choices, revision: fields.revision ?? '' };
  };

  return {
    read,
    known: () => [...seen.keys()],
    async write(record, deployment, values) {
      const { choices } = await read(record, deployment);
      const made = [...values].map(([name, value]): [string, Choice] => {
        const at = Math.max(Date.now(), (choices.get(name)?.at ?? 0) + 1);
        return [name, { value, under: deployedValue(name, deployment), at }];
      });
      const changes = made.map(([name, choice]) => encodeChoice(name, choice));
      await store.write('settings', record, Object.assign({ revision: randomUUID() }, ...changes));
      remember(record, new Map([...(seen.get(record)?.choices ?? []), ...made]), ++looks);
    },
  };
}

/**
 * A reset leaves a note, so a choice that is gone or has grown older was lost. One that opens anything is not put
 * back, since this process may have missed a later one.
 */
function isLost(name: string, ours: Choice, stored: Choice | undefined, deployment: Deployment): boolean {
  if (stored && stored.at >= ours.at) return false;
  return openness(name, valueInForce(name, ours, deployment)) <= openness(name, valueInForce(name, stored, deployment));
}
