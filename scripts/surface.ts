import { join } from 'node:path';
import { checks } from '@mcp-exposure/suites';
import type { Command } from 'commander';
import ts from 'typescript';
import { z } from 'zod';
import { createProgram } from '../packages/kit/src/cli/program.js';
import { baselineSchema } from '../packages/kit/src/stored/baseline.js';
import { lockSchema } from '../packages/kit/src/stored/lock.js';
import { entryPoints, filesUnder, PUBLISHED, ROOT, read } from './workspace.js';

export const SNAPSHOT = 'test/public-surface.txt';

const printer = ts.createPrinter({ removeComments: true });
const print = (node: ts.Node): string =>
  printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, ' ');

/** A line for each member, so that adding an optional one removes no line. Adding a required one does. */
function facts(node: ts.Declaration): string[] {
  if (ts.isTypeAliasDeclaration(node) && ts.isUnionTypeNode(node.type))
    return node.type.types.map((one) => `| ${print(one)}`);
  if (!ts.isInterfaceDeclaration(node) && !ts.isClassDeclaration(node)) return [print(node)];
  const members: readonly (ts.TypeElement | ts.ClassElement)[] = node.members;
  const required = members.filter((member) => !(member as ts.TypeElement).questionToken);
  return [
    `requires ${
      required
        .flatMap(({ name }) => (name ? print(name) : []))
        .sort()
        .join(', ') || 'nothing'
    }`,
    ...[...(node.typeParameters ?? []), ...(node.heritageClauses ?? []), ...members].map(print),
  ];
}

/** What is marked `@internal` is shared between our own packages, and promised to nobody. */
const isPublic = ({ declarations = [] }: ts.Symbol): boolean =>
  !declarations.some((node) => /@internal/.test(ts.findAncestor(node, ts.isExportDeclaration)?.getFullText() ?? ''));

/** Read from the built declarations. They hold the JSON report's format too. */
function exported(): string[] {
  const entries = PUBLISHED.flatMap(entryPoints).filter(
    ({ specifier }) => specifier !== '@mcp-exposure/adapter/filter',
  );
  const files = entries.map(({ types }) => join(ROOT, types));
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  return entries.flatMap(({ specifier, types }) => {
    const file = program.getSourceFile(join(ROOT, types));
    const entry = file && checker.getSymbolAtLocation(file);
    if (!entry) throw new Error(`${types} is missing. Run npm run build.`);
    return checker
      .getExportsOfModule(entry)
      .filter(isPublic)
      .flatMap((symbol) => {
        const { declarations = [] } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        return declarations.flatMap(facts).map((fact) => `export ${specifier} ${symbol.name}: ${fact.trim()}`);
      });
  });
}

const flags = (command: Command): string[] =>
  [
    ...command.registeredArguments.map((argument) =>
      argument.required ? `<${argument.name()}>` : `[${argument.name()}]`,
    ),
    ...command.options.flatMap(({ flags, long, argChoices }) => [
      flags,
      ...(argChoices ?? []).map((one) => `${long} ${one}`),
    ]),
  ].map((flag) => `command ${command.name()} ${flag}`);

/** Every key, type and allowed value of a JSON Schema, by path. */
function shape(path: string, schema: z.core.JSONSchema._JSONSchema | undefined): string[] {
  if (typeof schema !== 'object') return [];
  const {
    properties = {},
    additionalProperties,
    items,
    anyOf = [],
    oneOf = [],
    allOf = [],
    required,
    type,
    $ref,
  } = schema;
  const values = schema.enum ?? (schema.const === undefined ? [] : [schema.const]);
  return [
    ...[type ?? $ref ?? [], values.map((value) => JSON.stringify(value))].flat().map((fact) => `${path}: ${fact}`),
    ...(schema.properties ? [`${path}: requires ${required?.toSorted().join(', ') || 'nothing'}`] : []),
    ...Object.entries({ ...properties, ...schema.$defs, ...(schema.definitions as object) }).flatMap(([key, member]) =>
      shape(`${path}.${key}`, member),
    ),
    ...shape(`${path}.*`, additionalProperties),
    ...[items ?? []].flat().flatMap((item) => shape(`${path}[]`, item)),
    ...[...anyOf, ...oneOf, ...allOf].flatMap((option) => shape(path, option)),
  ];
}

const errorCodes = (): string[] =>
  filesUnder('packages/adapter/src', '.ts').flatMap((file) => read(file).match(/(?<=new Refusal\(\s*')\w+/g) ?? []);

/** All that users may rely on, one fact a line. A breaking change removes a line. */
export const surface = (): string[] =>
  [
    ...new Set([
      ...exported(),
      ...createProgram().commands.flatMap(flags),
      ...shape('config', JSON.parse(read('packages/kit/schema.json'))),
      ...shape('lock', z.toJSONSchema(lockSchema, { io: 'input' })),
      ...shape('baseline', z.toJSONSchema(baselineSchema, { io: 'input' })),
      ...checks.map(({ id }) => `check ${id}`),
      ...errorCodes().map((code) => `error ${code}`),
    ]),
  ].sort();
