import { randomUUID } from 'node:crypto';
import { assertTier, type Tier } from '../policy/tiers.js';
import type { Events } from './events.js';
import type { Store } from './store.js';

/** The owner's settings at one moment. */
export interface Settings {
  readonly tier: Tier;
  readonly paused: boolean;
  /** Differs after every change, and after `policyChanged`. */
  readonly revision: string;
  /** Whether the switch of the tool with this name is on. */
  isEnabled(tool: string): boolean;
}

/** The owner's controls. A change holds from the next request on every replica, and is announced. */
export interface Controls {
  /** Reads the current settings. */
  settings(): Promise<Settings>;
  /** Sets the highest tier that anyone may use. */
  setTier(tier: Tier): Promise<void>;
  /** Switches one tool on or off. */
  setEnabled(tool: string, enabled: boolean): Promise<void>;
  /** While paused, lists stay whole and every call is refused. */
  setPaused(paused: boolean): Promise<void>;
  /** Says that something a policy function or `authenticate` reads has changed, so that callers are told. */
  policyChanged(): Promise<void>;
  /** Tells the subscribers who may read a resource that it changed. */
  resourceUpdated(uri: string): Promise<void>;
}

/** What holds until the owner changes it. */
export interface InitialSettings {
  tier: Tier;
  disabled: ReadonlySet<string>;
}

export function createControls(store: Store, events: Events, server: string, initial: InitialSettings): Controls {
  async function change(fields: Record<string, string>): Promise<void> {
    await store.write('settings', server, { ...fields, revision: randomUUID() });
    await events.publish({ type: 'policy' });
  }

  return {
    async settings() {
      const fields = (await store.read('settings', server)) ?? {};
      return {
        tier: (fields.tier ?? initial.tier) as Tier,
        paused: fields.paused === 'true',
        revision: fields.revision ?? '',
        isEnabled: switchesOf(fields, initial.disabled),
      };
    },
    setTier: async (tier) => change({ tier: assertTier(tier, `Server "${server}"`) }),
    setEnabled: async (tool, enabled) => change({ [SWITCH + tool]: flag(enabled) }),
    setPaused: async (paused) => change({ paused: flag(paused) }),
    policyChanged: () => change({}),
    resourceUpdated: (uri) => events.publish({ type: 'resource', uri }),
  };
}

const SWITCH = 'tool:';

function switchesOf(fields: Readonly<Record<string, string>>, disabled: ReadonlySet<string>): Settings['isEnabled'] {
  return (tool) => {
    const set = fields[SWITCH + tool];
    return set === undefined ? !disabled.has(tool) : set === 'true';
  };
}

function flag(value: boolean): string {
  if (typeof value !== 'boolean') throw new TypeError(`Expected true or false, got ${JSON.stringify(value)}.`);
  return String(value);
}
