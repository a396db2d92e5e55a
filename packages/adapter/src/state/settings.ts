import type { Awaitable } from '../deadline.js';
import { assertKeys } from '../policy/keys.js';
import { assertTier, reaches, type Tier } from '../policy/tiers.js';
import { type Deployment, SWITCH, valueInForce } from './choices.js';
import type { Events, ServerEvent } from './events.js';
import type { Keeper } from './keeper.js';

/** The owner's settings at one moment. */
export interface Settings {
  readonly tier: Tier;
  readonly paused: boolean;
  /** Differs after every change, and after `policyChanged`. */
  readonly revision: string;
  /** The tools that the owner has switched off. */
  readonly off: readonly string[];
  /** Whether the switch of the tool with this name is on. */
  isEnabled(tool: string): boolean;
}

/** A change holds from the next request on every replica, and is announced. One that cannot be saved rejects. */
export interface SiteControls {
  /** Reads the settings that hold now. */
  settings(): Promise<Settings>;
  /** Sets the highest tier that anyone may use. */
  setTier(tier: Tier): Promise<void>;
  /** Switches one tool on or off. */
  setEnabled(tool: string, enabled: boolean): Promise<void>;
  /** While paused, lists stay whole and every call is refused. */
  setPaused(paused: boolean): Promise<void>;
  /** Gives the named settings back to the policy, or all of them. */
  reset(which?: { tier?: boolean; paused?: boolean; tools?: readonly string[] }): Promise<void>;
}

/** The owner's controls. */
export interface Controls extends SiteControls {
  /**
   * The controls for the principals with this `siteId`. They can only narrow the server's.
   *
   * @example
   * ```js
   * await server.site('acme').setTier('read');
   * ```
   */
  site(id: string): SiteControls;
  /** Says that something a policy function or `authenticate` reads has changed, so that callers are told. */
  policyChanged(): Promise<void>;
  /** Tells the subscribers who may read a resource that it changed. */
  resourceUpdated(uri: string): Promise<void>;
}

/** What the controls need to know of a server. */
export interface Controlled {
  id: string;
  /** The policy that is in force. */
  deployed(): Awaitable<Deployment>;
  /** The name that a switch goes by. It throws for a name that is a mistake. */
  toolNamed?(given: string): Awaitable<string>;
}

/** A site starts with all that the server allows. */
const OPEN: Deployment = { tier: 'admin', disabled: new Set() };

export function createControls(
  keeper: Keeper,
  events: Events,
  { id, deployed, toolNamed = (given) => given }: Controlled,
): {
  controls: Controls;
  settingsFor(site?: string): Promise<Settings>;
  /** Looks at the settings that an event is about, so that an idle replica too can put back what the store loses. */
  notice(event: ServerEvent): Promise<void>;
} {
  const recordOf = (site?: string): string => (site === undefined ? id : JSON.stringify([id, String(site)]));
  const deploymentOf = (site?: string): Awaitable<Deployment> => (site === undefined ? deployed() : OPEN);

  async function read(site: string | undefined, serving: boolean): Promise<Settings> {
    const deployment = await deploymentOf(site);
    const { choices, revision } = await keeper.read(recordOf(site), deployment, serving && site === undefined);
    const value = (name: string): string => valueInForce(name, choices.get(name), deployment);
    return {
      tier: value('tier') as Tier,
      paused: value('paused') !== 'false',
      revision,
      off: [...choices].flatMap(([name, choice]) =>
        name.startsWith(SWITCH) && choice.value === 'false' ? [name.slice(SWITCH.length)] : [],
      ),
      isEnabled: (tool) => (choices.size === 0 ? !deployment.disabled.has(tool) : value(SWITCH + tool) === 'true'),
    };
  }

  async function settingsFor(site?: string, serving = true): Promise<Settings> {
    if (site === undefined) return read(site, serving);
    const [server, own] = await Promise.all([read(undefined, serving), read(site, serving)]);
    return {
      tier: reaches(server.tier, own.tier) ? own.tier : server.tier,
      paused: server.paused || own.paused,
      revision: server.revision + own.revision,
      off: [...server.off, ...own.off],
      isEnabled: (tool) => server.isEnabled(tool) && own.isEnabled(tool),
    };
  }

  async function change(site: string | undefined, ...values: [string, string | undefined][]): Promise<void> {
    await keeper.write(recordOf(site), await deploymentOf(site), new Map(values));
    await events.publish({ type: 'policy', site });
  }

  const controlsOf = (site?: string): SiteControls => ({
    settings: () => settingsFor(site, false),
    setTier: async (tier) => change(site, ['tier', assertTier(tier, `Server "${id}"`)]),
    setEnabled: async (tool, enabled) => change(site, [SWITCH + (await toolNamed(tool)), flag(enabled)]),
    setPaused: async (paused) => change(site, ['paused', flag(paused)]),
    async reset(which) {
      const { choices } = await keeper.read(recordOf(site), await deploymentOf(site));
      if (which !== undefined) assertKeys(which, ['tier', 'paused', 'tools'], 'reset()');
      // A tool that no longer exists may still have a switch.
      const switchOf = async (tool: string): Promise<string> =>
        SWITCH + (choices.has(SWITCH + tool) ? tool : await toolNamed(tool));
      const names = which
        ? [
            ...(['tier', 'paused'] as const).filter((key) => which[key]),
            ...(await Promise.all((which.tools ?? []).map(switchOf))),
          ]
        : [...choices.keys()];
      await change(site, ...names.map((name): [string, undefined] => [name, undefined]));
    },
  });

  const controls: Controls = {
    ...controlsOf(),
    site(site) {
      if (typeof site !== 'string' || site === '') throw new TypeError("site() needs a principal's siteId, as text.");
      return controlsOf(site);
    },
    policyChanged: () => change(undefined),
    resourceUpdated: (uri) => events.publish({ type: 'resource', uri }),
  };

  async function notice(event: ServerEvent): Promise<void> {
    if (event.type !== 'policy') return;
    await read(event.site, true);
    for (const record of event.afterGap ? keeper.known() : []) if (record !== id) await keeper.read(record, OPEN);
  }
  return { controls, settingsFor, notice };
}

function flag(value: boolean): string {
  if (typeof value !== 'boolean') throw new TypeError(`Expected true or false, got ${JSON.stringify(value)}.`);
  return String(value);
}
