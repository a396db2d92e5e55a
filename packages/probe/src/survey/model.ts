import type { JsonObject } from '../model/json.js';
import type { Disclosure, Principal, Surface } from '../model/plan.js';
import type { Connection, Reply } from '../wire/connection.js';
import type { Login } from '../wire/login.js';

/** What an item is. Resources and templates share a surface. */
export type Kind = 'tool' | 'prompt' | 'resource' | 'template' | 'ability';

/** Every kind, in the order they are listed. */
export const KINDS: readonly Kind[] = ['tool', 'prompt', 'resource', 'template', 'ability'];

/** The surface that each kind belongs to. */
export const SURFACE_OF: Record<Kind, Surface> = {
  tool: 'tools',
  prompt: 'prompts',
  resource: 'resources',
  template: 'resources',
  ability: 'abilities',
};

/** One page of a list. */
export interface Page {
  names: string[];
  /** The cursor to the next page. */
  cursor?: string;
  /** The exchange, with only the first of its entries. */
  reply: Reply;
}

/** One caller's list of one kind. */
export interface Listing {
  /** Definitions by name. */
  items: Map<string, JsonObject>;
  pages: Page[];
  /** Why the list is not whole. A failed list is not an empty one. */
  problem?: string;
}

/** One principal in one protocol era. */
export interface Caller extends Login {
  principal: Principal;
  name: string;
  protocol: string;
  stateless: boolean;
  /** The URL without its query, or `stdio`. */
  endpoint: string;
  connection: Connection;
  lists: Record<Kind, Listing>;
}

/** A tool, prompt, resource, template or ability that someone lists or that the config names. */
export interface Item {
  kind: Kind;
  name: string;
  /** Absent if nobody lists it. */
  definition?: JsonObject;
  /** Whether everyone who lists it is told that it is read-only. */
  readOnly: boolean;
  listers: Caller[];
}

/** An item that is hidden from a caller. */
export interface Target {
  caller: Caller;
  item: Item;
  /** Who may use it, and so sends the control. */
  owner?: Caller;
  /** The config says that it is hidden. */
  declared: boolean;
  disclosure: Disclosure;
}
