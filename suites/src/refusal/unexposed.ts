import { needsLogin, type Part, part, type Survey, type Trial, tryAll } from '@mcp-exposure/probe';
import { describing, strongest, unlisted, untried } from '../verifiers/attempts.js';
import { doubt, gotThrough } from '../verifiers/verify.js';

/** The refusals of unexposed abilities on get-info and execute, and verdicts on what kept any from being had. */
export async function refusalsOfAbilities(survey: Survey): Promise<{ trials: Trial[]; parts: Part[] }> {
  const { disclosure, abilities } = survey.plan;
  if (disclosure.abilities !== 'explain')
    return { trials: [], parts: [part.skip(`abilities are not explained: disclosure is ${disclosure.abilities}`)] };
  // A caller without the ability tools is refused the tool, not the ability.
  const reaching = (tool: string) => survey.hidden('ability').filter(({ caller }) => caller.lists.tool.items.has(tool));
  const executable = reaching(abilities.execute).flatMap((target) => strongest(survey, target));
  const all = await tryAll(survey, [
    ...reaching(abilities.getInfo).map((target) => describing(survey, target)),
    ...executable,
  ]);

  const parts = unlisted(survey, 'ability');
  // One refusal on execute shows its wording, so the rest need not be tried.
  if (executable.length === 0) parts.push(...reaching(abilities.execute).map((target) => untried(survey, target)));
  const trials = all.filter((trial) => {
    const { caller, owner, declared } = trial.attempt.target;
    const elsewhere = !declared && (caller.endpoint === 'stdio' || owner?.endpoint !== caller.endpoint);
    const undecided = doubt(trial);
    if (undecided) parts.push(undecided);
    else if (gotThrough(trial)) parts.push(part.skip('the hidden abilities are not refused at all'));
    // Another process or endpoint may never have registered it.
    else
      return (
        !(elsewhere && trial.outcome === 'concealed') &&
        !(caller.principal.anonymous && (needsLogin(trial.hidden) || trial.outcome === 'concealed'))
      );
    return false;
  });
  return { trials, parts };
}

export const pathOf = ({ attempt }: Trial): string => (attempt.key === 'get-info' ? 'get-info' : 'execute');
