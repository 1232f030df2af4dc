import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { InvalidSpec } from '../../api/invalid-spec.js';
import { messageOf } from '../../kube/errors.js';
import { printable } from '../../run/diagnosis/text.js';
import { CliError } from '../errors.js';
import type { RenderOptions } from '../render.js';
import { yamlText } from '../yaml-text.js';
import { readDocuments } from './documents.js';
import { renderJob } from './jobs.js';

export async function printJobs({ filename, output, namespace }: RenderOptions): Promise<void> {
  const name = filename === '-' ? 'standard input' : filename;
  const content = await text(filename === '-' ? process.stdin : createReadStream(filename)).catch((error: unknown) => {
    throw new CliError(`cannot read ${name}: ${messageOf(error)}`);
  });
  if (content.includes('\0')) throw new CliError(`${name} is not UTF-8 text; save it as UTF-8`);
  const { runs, templates } = readDocuments(content);
  if (runs.length === 0) throw new CliError(`${name} holds no ProjectRun`);

  const items = runs.map((run) => {
    const subject = `ProjectRun "${run.metadata.name ?? run.metadata.generateName ?? ''}"`;
    try {
      const { job, warnings } = renderJob(run, templates, namespace);
      for (const warning of warnings) console.error(printable(`warning: ${subject}: ${warning}`));
      return job;
    } catch (error) {
      throw error instanceof InvalidSpec ? new CliError(`${subject}: ${error.message}`) : error;
    }
  });
  const list = { apiVersion: 'v1', kind: 'List', items };
  process.stdout.write(output === 'json' ? `${JSON.stringify(list, null, 2)}\n` : yamlText(items));
}
