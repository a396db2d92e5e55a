import { randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  type AbilityTools,
  type Confirmation,
  type Counts,
  matcher,
  type Plan,
  type Principal,
  type Selection,
  SetupError,
} from '@mcp-exposure/probe';
import type { Secrets } from '../credentials/secrets.js';
import { resolveHooks } from '../hooks.js';
import { presets } from '../presets.js';
import { surfaces } from '../select.js';
import { applyLock, type Lock, lockedItems, standsIn, whyNeeded } from '../stored/lock.js';
import { contextOf } from './context.js';
import { layered } from './layered.js';
import type { Loaded } from './load.js';
import { type ResolvedPrincipal, resolvePrincipals } from './principals.js';
import { keyError, suggest, within } from './problems.js';
import type { Config, Preset } from './types.js';

const defaultAbilities: AbilityTools = {
  discover: 'mcp-adapter-discover-abilities',
  getInfo: 'mcp-adapter-get-ability-info',
  execute: 'mcp-adapter-execute-ability',
  nameArgument: 'ability_name',
  parametersArgument: 'parameters',
  missingCode: 'fail',
};

const defaultDisclosure: Plan['disclosure'] = {
  tools: 'explain',
  prompts: 'conceal',
  resources: 'conceal',
  abilities: 'explain',
};

/** With the `g` or `y` flag, one match would decide where the next starts. */
const stateless = (pattern: string | RegExp): RegExp =>
  new RegExp(pattern, new RegExp(pattern).flags.replace(/[gy]/g, ''));

/** Applies the preset, the defaults and the lock file, and fetches each principal's first credentials. */
export function resolvePlan(
  loaded: Loaded,
  secrets: Secrets,
  signal?: AbortSignal,
  lock?: Lock,
): Promise<{ plan: Plan; callers: ResolvedPrincipal[] }> {
  const { config } = loaded;
  const preset: Preset = config.preset ? presets[config.preset] : {};
  return within(loaded.label, async () => {
    const context = await contextOf(loaded, secrets, signal);
    const chosenDisclosure = layered<Plan['chosenDisclosure']>({}, preset.disclosure, config.disclosure);
    const settings = {
      seed: config.seed ?? randomInt(2 ** 31),
      calls: config.calls ?? 'read-only',
      arguments: { ...preset.arguments, ...config.arguments },
      untried: config.untried ?? {},
      rate: config.rate,
      sample: config.sample ?? 20,
      disclosure: layered(defaultDisclosure, chosenDisclosure),
      chosenDisclosure,
      refusals: [...(preset.refusals ?? []), ...(config.refusals ?? [])].map(stateless),
      shared: config.shared ?? [],
      timing: config.timing ?? false,
      identity: layered<Plan['identity']>({ headers: [], query: [], meta: [], values: [] }, config.identity),
      abilities: layered(defaultAbilities, preset.abilities, config.abilities),
      counts: countsOf(config, preset),
      confirmation: confirmationOf(config, preset),
      hooks: resolveHooks(context),
      limits: context.limits,
    };
    const { callers, missing } = await resolvePrincipals(context);
    const present = callers.map(({ principal }) => ({ ...principal, hidden: hiddenFrom(principal, preset) }));
    const needed = [...missing].filter(([name]) => !(lock && standsIn(lock, name, present)));
    if (needed.length > 0)
      throw new SetupError(
        [...needed.map(([, { message }]) => message), ...(lock ? [whyNeeded(lock)] : [])].join('\n'),
      );
    const principals = present.map((principal) => (lock ? applyLock(principal, lock, secrets) : principal));
    const locked = lock ? lockedItems(lock, secrets) : [];
    const absent = [...new Set(locked.map(({ principal }) => principal))]
      .filter((name) => !present.some((principal) => principal.name === name))
      .map((name) => ({ name, owns: config.principals[name]?.owns }));
    return { plan: { ...settings, principals, lockedItems: locked, absent }, callers };
  });
}

function hiddenFrom({ hidden, visible, anonymous }: Principal, preset: Preset): Selection {
  const all = { ...hidden };
  for (const surface of anonymous ? [] : surfaces) {
    const added = preset.hidden?.[surface]?.filter((name) => !matcher(visible[surface])(name));
    if (added?.length) all[surface] = [...new Set([...(hidden[surface] ?? []), ...added])];
  }
  return all;
}

function countsOf(config: Config, preset: Preset): Counts | undefined {
  if (!config.counts && !preset.counts) return undefined;
  const { tool, path = '' } = layered<Partial<Counts>>({}, preset.counts, config.counts);
  if (tool === undefined) throw keyError(['counts', 'tool'], 'needs the name of the tool that returns the counts');
  return { tool, path, instructions: { ...preset.counts?.instructions, ...config.counts?.instructions } };
}

function confirmationOf({ confirmation, principals, hooks }: Config, preset: Preset): Confirmation | undefined {
  if (!confirmation) return undefined;
  const { principal, altered } = confirmation;
  if (!Object.hasOwn(principals, principal))
    throw keyError(
      ['confirmation', 'principal'],
      `there is no principal "${principal}"${suggest(principal, Object.keys(principals))}`,
    );
  if (!confirmation.arguments && !hooks?.target)
    throw keyError(['confirmation', 'arguments'], 'needs a disposable target, unless a target hook makes one');
  if (altered && isDeepStrictEqual(altered, confirmation.arguments))
    throw keyError(['confirmation', 'altered'], 'must differ from confirmation.arguments in one value');
  return { ...confirmation, token: confirmation.token ?? preset.confirmation?.token ?? 'confirm_token' };
}
