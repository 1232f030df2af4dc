import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bashImage, pythonImage, ToolImage } from '../images.js';
import { ROOT } from '../paths.js';
import { Tool } from './install.js';

const SUPPORT = join(ROOT, 'test/support');

/** What the files test/support/*.tools.ts export: the tools, images and operator settings that tests need. */
export async function declarations() {
  const files = existsSync(SUPPORT) ? readdirSync(SUPPORT).filter((file) => file.endsWith('.tools.ts')) : [];
  const modules: any[] = await Promise.all(files.map((file) => import(join(SUPPORT, file))));
  const exported = [bashImage, pythonImage, ...modules.flatMap((module) => Object.values(module))];
  const images = exported.filter((value) => value instanceof ToolImage);
  const tools = [...exported.filter((value) => value instanceof Tool), ...images.flatMap((image) => image.tools)];
  const settings: Record<string, string> = Object.assign({}, ...modules.map((module) => module.operatorSettings));
  return { tools: [...new Set(tools)], images, settings };
}

export const installAll = (tools: Tool[]) => Promise.all(tools.map((tool) => tool.install()));
