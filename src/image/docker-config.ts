import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ImageError } from './error.js';

interface DockerConfig {
  currentContext?: string;
  credsStore?: string;
  credHelpers?: Record<string, string>;
  auths?: Record<string, { auth?: string; username?: string; password?: string; identitytoken?: string }>;
}

export function dockerConfigPath(...parts: string[]): string {
  return join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), ...parts);
}

export function readDockerConfig(): DockerConfig {
  const path = dockerConfigPath('config.json');
  if (!existsSync(path)) return {};
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)).trim() || '{}') as DockerConfig;
  } catch (error) {
    // The parser's message quotes the file, passwords included.
    if (error instanceof SyntaxError) throw new ImageError(`${path} is not valid JSON: repair it, or remove it`);
    throw error;
  }
}
