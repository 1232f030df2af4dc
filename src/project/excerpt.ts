import { findEntryPoint } from './invocation.js';
import { parseOnce } from './parse-once.js';

/** The part of an MLproject that one entry point needs, as an MLproject. Defaults become strings, so keep their spelling. */
export function excerptMlproject(text: string, entryPoint = 'main'): string {
  const project = parseOnce(text);
  const { command, parameters } = findEntryPoint(project, entryPoint);
  const dockerEnv = {
    image: project.image,
    volumes: project.volumes,
    environment: project.environment.map(({ name, value }) => (value === undefined ? name : [name, value])),
  };
  return JSON.stringify({
    name: project.name,
    ...(project.environmentField && { [project.environmentField]: project.image ? dockerEnv : null }),
    entry_points: { [entryPoint]: { command, parameters: Object.fromEntries(parameters) } },
  });
}
