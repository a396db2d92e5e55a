// Names of keys, parameters and tools. They choose what is tried first, and a name in another language is still tried.

import { remember } from '../../model/collections.js';

const ID = /^(id|uuid|guid|uid|pk|key|ref|reference|number|num|no|nr|nummer|numero|slug|handle|identifier|uri|urn)$/;
const LABEL = /^(name|code|title|path|value|data|item|result|row|record|entry)$/;
const VERB = /^(get|list|read|show|fetch|find|search|view|lookup|describe|export|my|all|by|for|of|the|detail|info)$/;

const TENANT =
  /^(tenant|org|organi[sz]ation|organizacion|workspace|team|company|firm|account|customer|client|branch|site|realm|store|shop|mandant|firma|empresa|societe|entreprise|inquilino|locataire)$/;
const USER =
  /^(user|username|login|email|mail|owner|member|author|sub|subject|principal|actor|me|whoami|profile|benutzer|nutzer|usuario|utilisateur|utente)$/;
const ROLE = /^(role|rolle|rol|group|scope|permission|tier|plan|level)$/;
const SEARCH =
  /^(q|query|search|term|keyword|word|text|pattern|phrase|contain|prefix|match|filter|such\w*|begriff|consulta|busca\w*|busqueda|recherche|requete|ricerca|zoek\w*)$/;
const PAGING = /^(cursor|page|offset|limit|after|before|token|sort|count|size|max)$/;

const split = (name: string): string[] =>
  (
    name
      .normalize('NFD')
      .replace(/\p{M}/gu, '')
      .match(/\p{Lu}+s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+/gu) ?? []
  ).map((word) =>
    word
      .toLowerCase()
      .replace(/ies$/, 'y')
      .replace(/(?<=..)s$/, ''),
  );

const NAMES_KEPT = 5000;
const splits = new Map<string, readonly string[]>();

/** The words of a name, in lower case and singular. */
export function wordsIn(name: string): readonly string[] {
  if (splits.size > NAMES_KEPT) splits.clear();
  return remember(splits, name, () => split(name));
}

const has =
  (pattern: RegExp) =>
  (name: string): boolean =>
    wordsIn(name).some((word) => pattern.test(word));

export const namesId = has(ID);
export const namesTenant = has(TENANT);
export const namesUser = has(USER);
export const namesSelf = (name: string): boolean =>
  /\b(whoami|who am i|me|self|myself|userinfo|(current|my) (user|profile|identity))\b/.test(wordsIn(name).join(' '));
export const namesRole = has(ROLE);
export const namesSearch = has(SEARCH);
export const namesPaging = has(PAGING);

/** The words that say what a name is about: `invoice` in `get_invoice` and in `invoiceId`. */
export const nounsIn = (name: string): string[] =>
  wordsIn(name).filter((word) => ![ID, LABEL, VERB].some((pattern) => pattern.test(word)));

// Plurals and compounds in any language: `rechnungen` and `rechnungsnummer` both go with `rechnung`.
function akin(a: string, b: string): boolean {
  const shorter = Math.min(a.length, b.length);
  const stem = Math.max(Math.min(shorter, 5), shorter - 2);
  return a === b || (shorter >= 3 && a.slice(0, stem) === b.slice(0, stem));
}

export const shareNoun = (a: readonly string[], b: readonly string[]): boolean =>
  a.some((one) => b.some((other) => akin(one, other)));
