// Loaded into a reused process to give every instance's code one address, as Lambda does. V8 knows code
// by its address and its text, so it compiles a bundle once, however many instances evaluate it.
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { pathToFileURL } from 'node:url';

const TASK_ROOT = 'file:///var/task/';

const codeFolderUrl = () => `${pathToFileURL(process.cwd()).href}/`;

registerHooks({
  resolve(specifier, context, next) {
    const folder = codeFolderUrl();
    const parentURL = context.parentURL?.replace(TASK_ROOT, () => folder);
    const resolved = next(specifier, { ...context, parentURL });
    if (!resolved.url.startsWith(folder) || !resolved.url.endsWith('.mjs')) return resolved;
    // Node evaluates a module once for each address and type, so each folder gets a type of its own.
    return { url: resolved.url.replace(folder, TASK_ROOT), importAttributes: { type: folder } };
  },
  load(url, context, next) {
    if (!url.startsWith(TASK_ROOT)) return next(url, context);
    const source = readFileSync(new URL(url.replace(TASK_ROOT, codeFolderUrl)), 'utf8');
    return { format: 'module', source, shortCircuit: true };
  },
});
