import { assertKeys } from '../../policy/keys.js';
import { addOnce, type Catalog } from './catalog.js';
import type { Ability, Category } from './definitions.js';

export function addCategory({ categories }: Catalog, category: Category): void {
  const { name, label, description } = category;
  assertKeys(category, ['name', 'label', 'description'], `Category "${name}"`);
  if (!name || !label) throw new Error(`Category "${name}" needs a name and a label.`);
  addOnce(categories, name, { name, label, description }, 'Category');
}

/** The discover tool's answer. It names only the categories of these abilities, since another would reveal a hidden one. */
export function directoryOf(abilities: readonly Ability[], catalog: Pick<Catalog, 'categories'>): object {
  const used = new Set(abilities.map(({ category }) => category));
  const categories = [...catalog.categories.values()].filter(({ name }) => used.has(name));
  return {
    abilities: abilities.map(({ name, label, description, category }) => ({
      name,
      label,
      description,
      ...(catalog.categories.has(category ?? '') && { category }),
    })),
    ...(categories.length > 0 && { categories }),
  };
}
