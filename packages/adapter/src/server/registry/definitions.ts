import type { Awaitable } from '../../deadline.js';
import type { Tier } from '../../policy/tiers.js';
import type { Refusal } from '../../protocol/errors.js';
import type { Accepted, JsonSchema, Parsed, Schema } from '../../protocol/schema-types.js';
import type { CallContext, HandlerContext } from '../context.js';
import type { Content, ContentBlock, ErrorResult, ResourceContents } from './content.js';

/** An image that a client may show beside an item. */
export interface Icon {
  /** An `https:` or `data:` URL. */
  src: string;
  mimeType?: string;
  /** Such as `48x48`, or `any`. */
  sizes?: readonly string[];
  theme?: 'light' | 'dark';
}

/** A group of abilities, as the discover tool shows it. */
export interface Category {
  /** What an ability gives as its `category`. */
  name: string;
  label: string;
  description?: string;
}

/** What every registered item may have. */
export interface Definition {
  /** A name for people. */
  title?: string;
  /** The title, as WordPress calls it. */
  label?: string;
  description?: string;
  icons?: readonly Icon[];
  /** Listed as it is, to everyone who sees the item. */
  _meta?: Readonly<Record<string, unknown>>;
  /** For `tag:` patterns. Callers never see them. */
  tags?: readonly string[];
  /** The lowest tier that may use it. Default `read`, or `write` for an ability that is not marked read-only. */
  tier?: Tier;
  /** What the caller's account must hold. */
  capability?: string;
  /** Asked once, at registration. Unless it is or returns `true`, the item does not exist. */
  when?: boolean | (() => boolean);
}

/** Hints about what an ability does. */
export interface Annotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** Something that the server can do. It is served nowhere until `direct`, `public` or an exposure filter says so. */
export interface AbilityDefinition<Input extends Schema | undefined, Output extends Schema | undefined>
  extends Definition {
  /** `namespace/name`, in lower-case letters, digits, `-` and `_`. */
  name: string;
  description: string;
  category?: string;
  annotations?: Annotations;
  /** Serves it as a tool of its own. */
  direct?: boolean;
  /** The name of that tool. Default `namespace-name`. */
  toolName?: string;
  /** Exposes it through the three ability tools, unless a filter says otherwise. */
  public?: boolean;
  /** Describes an object. */
  input?: Input;
  output?: Output;
  /** What to advertise, for a Standard Schema that cannot convert itself to JSON Schema. */
  advertise?: { input?: JsonSchema; output?: JsonSchema };
  /** Runs after the gates and validation. Only `true` permits; a `Refusal` denies with its own code. */
  permission?(input: Parsed<Input>, context: CallContext): Awaitable<boolean | Refusal>;
  /** Asks for two steps. A function makes the preview, and the token is void once that would differ. */
  confirm?: boolean | ((input: Parsed<Input>, context: CallContext) => unknown);
  /** Returns JSON data, `content(...)` for images and other blocks, or `{ isError: true, content }`. */
  handler(input: Parsed<Input>, context: HandlerContext): Awaitable<Accepted<Output> | Content | ErrorResult>;
}

/** Suggests values for an argument, given what was typed so far and the other arguments. */
export type Completer = (
  value: string,
  context: CallContext & { readonly arguments: Readonly<Record<string, string>> },
) => Awaitable<readonly string[]>;

/** One argument of a prompt. */
export interface PromptArgument {
  description?: string;
  required?: boolean;
  complete?: Completer;
}

/** The values that a prompt's handler gets. */
export type PromptInput<Arguments> = {
  [Name in keyof Arguments]: Arguments[Name] extends { required: true } ? string : string | undefined;
};

/** One message of a prompt. */
export interface PromptMessage {
  role: 'user' | 'assistant';
  content: ContentBlock;
}

/** A prompt. */
export interface PromptDefinition<Arguments extends Record<string, PromptArgument>> extends Definition {
  name: string;
  arguments?: Arguments & Record<string, PromptArgument>;
  /** Returns messages, or the text of one user message. */
  handler(input: PromptInput<Arguments>, context: HandlerContext): Awaitable<string | readonly PromptMessage[]>;
}

/** Text, bytes or whole contents. `undefined` answers "not found". */
export type ResourceBody = string | Uint8Array | readonly ResourceContents[] | undefined;

/** A resource with a fixed URI. */
export interface ResourceDefinition extends Definition {
  uri: string;
  name: string;
  mimeType?: string;
  handler(context: HandlerContext): Awaitable<ResourceBody>;
}

/** The variables of a URI template's path. */
export type Variables<Template extends string> = string extends Template
  ? string
  : Template extends `${string}{${infer Name}}${infer Rest}`
    ? (Name extends `?${string}` ? never : Name extends `+${infer Bare}` ? Bare : Name) | Variables<Rest>
    : never;

/** The variables of a URI template's query. */
export type QueryVariables<Template extends string> = Template extends `${infer Start}{?${infer Name},${infer Rest}`
  ? Name | QueryVariables<`${Start}{?${Rest}`>
  : Template extends `${string}{?${infer Name}}`
    ? Name
    : never;

/** The values that a template's handler gets. */
export type TemplateInput<Template extends string> = Record<Variables<Template>, string> &
  Partial<Record<QueryVariables<Template>, string>>;

/** One of a template's resources, as `resources/list` shows it. */
export interface ListedResource extends Pick<Definition, 'title' | 'description' | 'icons' | '_meta'> {
  uri: string;
  name: string;
  mimeType?: string;
}

/** A family of resources. */
export interface TemplateDefinition<Template extends string> extends Definition {
  /** `{name}` matches within one path segment. The last may be `{+name}`, which spans them. `{?a,b}` may follow. */
  uriTemplate: Template;
  name: string;
  mimeType?: string;
  complete?: Partial<Record<Variables<Template> | QueryVariables<Template>, Completer>>;
  /** Decides one URI, for reads, subscriptions, updates and lists. Unless it returns `true`, the URI looks missing. */
  permission?(variables: TemplateInput<Template>, context: CallContext): Awaitable<boolean>;
  /** Its resources, for `resources/list`. Those that the caller may not read are left out. */
  list?(context: CallContext): Awaitable<readonly ListedResource[]>;
  handler(variables: TemplateInput<Template>, context: HandlerContext): Awaitable<ResourceBody>;
}

/** What an exposure filter knows about an ability. */
export interface Ability {
  readonly name: string;
  readonly label: string;
  readonly description: string;
  readonly category?: string;
  readonly tags: readonly string[];
  readonly annotations: Readonly<Annotations>;
  readonly public: boolean;
  readonly tier: Tier;
  readonly capability?: string;
}
