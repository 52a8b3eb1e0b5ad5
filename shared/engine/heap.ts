import { setFlagsFromString } from 'node:v8';

export function limitHeapGrowth(): void {
  // V8 sizes its heap by the machine's memory, which a function has only for its share of a processor.
  // Left to grow, the heap reaches three times what the work needs.
  setFlagsFromString('--semi-space-growth-factor=1');
  makeRoomForGarbage(50);
}

/**
 * The heap may grow by `percent` before it is collected whole. A function that receives much and keeps
 * little needs more than the usual, or those collections take up to a fifth of its time.
 */
export function makeRoomForGarbage(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}
