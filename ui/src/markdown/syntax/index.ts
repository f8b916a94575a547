// CommonMark, bent where models write something else. docs/using.md names each choice.

import MarkdownIt from 'markdown-it';
import { containers } from './containers';
import { emphasis } from './emphasis';
import { links } from './links';
import { literals } from './literals';
import { maths } from './maths';
import { paragraphs } from './paragraphs';
import { tables } from './tables';

export const parser = new MarkdownIt({ html: false })
  .use(containers)
  .use(paragraphs)
  .use(tables)
  .use(literals)
  .use(maths)
  .use(emphasis)
  .use(links);
