// What a `ModelRow` says about each kind of model.

import type { CatalogueEntry, Choice, Drafter, EmbedderEntry, Model } from '../api';
import { SOURCES, senses, size } from './words';

export function listed(entry: CatalogueEntry) {
  const { repo, title, summary, recommended, sees, downloadBytes, licence } = entry;
  const facts = [`${size(downloadBytes)} download`, senses(entry), licence];
  return { name: repo, title, summary, recommended, sees, facts, needs: entry };
}

export function drafting({ repo, title, downloadBytes }: Drafter) {
  return { name: repo, title, facts: [`${size(downloadBytes)} download`] };
}

export function embedding({ repo, title, summary, licence, downloadBytes }: EmbedderEntry) {
  return { name: repo, title, summary, facts: [`${size(downloadBytes)} download`, licence] };
}

export function offered(choice: Choice) {
  const facts = [`${size(choice.downloadBytes)} download`, ...(choice.textOnly ? ['Text only'] : [])];
  return { name: choice.name, title: choice.label, facts, sees: !choice.textOnly, needs: choice };
}

export function installed(model: Model, isEmbedder = false) {
  const helper = isEmbedder ? 'An embedder' : model.drafter && 'A drafter';
  const kind = helper ? [helper] : [model.quantization, senses(model)];
  const known = [...(model.fileBytes > 0 ? [size(model.fileBytes)] : []), ...(model.problem ? [] : kind)];
  const needs = model.fit === 'fits' ? undefined : model;
  return { name: model.name, title: model.title, facts: [...known, SOURCES[model.source]], needs };
}
