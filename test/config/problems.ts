import { ConfigError, parseConfig } from '../../shared/config/load.ts';

export function problemsOf(text) {
  try {
    parseConfig(text);
    return [];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return error.problems.map(({ line, key, message }) => `${line}: ${key}: ${message}`);
  }
}
