import { readFileSync } from 'node:fs';
import type { ConfigProblem, Finding } from '../shared/config/problems.ts';
import { readYaml } from '../shared/config/yaml-file.ts';

export function locate(file: string, findings: readonly Finding[]): ConfigProblem[] {
  // A large file takes long to parse, and most have no finding.
  if (findings.length === 0) return [];
  return findings.map(readYaml(readFileSync(file, 'utf8'), file).locate);
}

export function describeProblem(file: string, { line, key, message }: ConfigProblem): string {
  return `${file}:${line}: ${key && `${key}: `}${message}`;
}
