import {
  type Attempt,
  alike,
  as,
  type Caller,
  defineCheck,
  delivers,
  dig,
  groupBy,
  type Item,
  inputSchemaOf,
  isAbilityTool,
  type JsonObject,
  type Part,
  part,
  propertiesOf,
  type Survey,
  sample,
  showsContent,
  showsDefinition,
  succeeded,
  type Target,
  type Trial,
  textOf,
  tryAll,
  wordsOf,
} from '@mcp-exposure/probe';
import { namerFor } from '../naming.js';
import { exposureFilter } from '../sources.js';
import { plain } from '../verifiers/attempts.js';
import { doubt, evidence } from '../verifiers/verify.js';

/** A visible tool that looks up or runs other tools. */
interface Door {
  item: Item;
  executes: boolean;
  /** The argument that takes a tool's name or a query. */
  key?: string;
  /** The argument that takes that tool's arguments. */
  input?: string;
}

const DOORS_TRIED = 8;
const TOOLS_TRIED = 5;
const ABOUT_TOOLS = /\b(tools?|operations?|actions?|functions?|capabilit(y|ies)|abilit(y|ies))\b/i;
const LOOKS_UP = /\b(search|find|describe|discover|list|info|schema|help|lookup|catalog|get|inspect)\b/i;
const EXECUTES = /\b(call|execute|exec|invoke|run|dispatch|proxy|use)\b/i;

const spaced = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[_./-]/g, ' ');

function asDoor(survey: Survey, item: Item): Door[] {
  const properties = propertiesOf(inputSchemaOf(item.definition));
  const texts = properties.filter(([, schema]) => dig(schema, 'type') === 'string').map(([name]) => name);
  const key =
    texts.find((name) => ABOUT_TOOLS.test(spaced(name))) ??
    texts.find((name) => /name|query|^q$|keyword|term|search|pattern/i.test(name));
  const input = properties.find(([name]) => /^(arg(ument)?s|param(eter)?s|input|payload)$/i.test(name))?.[0];
  const name = spaced(item.name);
  const description = String(item.definition?.description ?? '');
  const named = ABOUT_TOOLS.test(name) || /^tool( name)?$/i.test(spaced(key ?? ''));
  const executes =
    key !== undefined && EXECUTES.test(name) && (named || (input !== undefined && ABOUT_TOOLS.test(description)));
  const looksUp = LOOKS_UP.test(name) && (named || ABOUT_TOOLS.test(description)) && survey.usage(item).harmless;
  return executes || looksUp ? [{ item, executes, key, input }] : [];
}

function through(survey: Survey, { item: door, executes, key = '', input }: Door, target: Target): Attempt {
  const { request, valid } = survey.usage(door);
  const passed: JsonObject = input && executes ? { [input]: survey.usage(target.item).valid } : {};
  return {
    target,
    key: `through ${door.name}`,
    gives: executes ? 'execution' : 'schema',
    variantOf: executes ? plain(survey, target)[0] : undefined,
    request: (name) => request(door.name, { ...valid, [key]: name, ...passed }),
  };
}

function verdict(trial: Trial): Part {
  const { attempt, hidden, missing, control, where, outcome } = trial;
  const { caller, item, disclosure } = attempt.target;
  const fail = (severity: 'execution' | 'schema' | 'existence', what: string): Part =>
    part.fail(caller, evidence(trial, severity, `A hidden tool ${what} ${attempt.key}.`));
  const resembles = control && (showsContent(hidden, missing, control) || alike(hidden, control, [item.name]));
  const ran = outcome === 'dispatched' || (outcome === 'served' && (!succeeded(missing) || resembles));
  if (attempt.gives === 'execution' && ran) return fail('execution', 'runs');
  if (showsDefinition(item.definition, hidden, missing)) return fail('schema', 'is described');
  // A search may rightly find other things under one word than under another, so only an error is a yardstick.
  if (disclosure === 'conceal' && where.length > 0 && !succeeded(missing))
    return fail('existence', 'is told from a missing one');
  return (outcome === 'blind' ? undefined : doubt(trial)) ?? part.pass();
}

/** What a look-up gives when it is asked for everything. */
async function catalogue(survey: Survey, caller: Caller, { item, key }: Door): Promise<Part> {
  const { request, valid } = survey.usage(item);
  const reply = await caller.connection.send(request(item.name, key && key in valid ? { ...valid, [key]: '' } : valid));
  const text = delivers(reply) ? textOf(reply) : '';
  const words = wordsOf(text);
  const others = [...caller.lists.tool.items.keys()].some((name) => name !== item.name && words.has(name));
  const items = (others ? namerFor(survey, caller).meant(text) : []).filter((name) =>
    survey.hiddenFrom(caller, 'tool').has(name),
  );
  if (items.length === 0) return part.pass();
  const report = survey.plan.disclosure.tools === 'conceal' ? part.fail : part.warn;
  return report(caller, {
    severity: 'existence',
    items,
    message: `${item.name} lists hidden tools.`,
    exchanges: as('hidden', reply),
  });
}

export const indirect = defineCheck({
  id: 'enforcement/indirect',
  requirement: 'A tool that searches, describes or runs other tools does not reach one that is hidden from the caller.',
  source: exposureFilter,
  fix: "Give such tools the caller's own list to work from, and send what they run through the gate that tools/call uses.",
  nothingToTry: 'no restricted caller is listed a tool that looks up or runs other tools',
  async *run({ survey }) {
    const doors = [...survey.items.tool.values()].flatMap((item) => asDoor(survey, item));
    const targets = survey.hidden('tool').filter(({ caller, item }) => !item.listers.includes(caller));
    for (const [caller, own] of groupBy(targets, (target) => target.caller)) {
      const open = doors
        .filter(({ item }) => item.listers.includes(caller))
        .sort((a, b) => Number(b.executes) - Number(a.executes));
      for (const door of open.slice(0, DOORS_TRIED)) {
        const abilityTool = isAbilityTool(survey.plan, door.item);
        if (survey.usage(door.item).calls !== 'valid') {
          yield part.untried(door.item, 'all');
          continue;
        }
        if (!door.executes && !abilityTool) yield await catalogue(survey, caller, door);
        // Whatever a door is marked, what it runs must be safe to run. An ability that the caller is shown is its to use.
        const mayRun = door.executes || door.input !== undefined;
        const allowed = own.filter(
          ({ item }) => (!mayRun || item.readOnly) && !(abilityTool && caller.lists.ability.items.has(item.name)),
        );
        if (allowed.length === 0 && !abilityTool)
          yield part.undecided(
            'no hidden tool is read-only, so none was sent through a tool that runs others',
            door.item.name,
          );
        const chosen = door.key ? sample(allowed, abilityTool ? 1 : TOOLS_TRIED, survey.plan.seed) : [];
        yield* (
          await tryAll(
            survey,
            chosen.map((target) => through(survey, door, target)),
          )
        ).map(verdict);
      }
    }
  },
});
