import { setFlagsFromString } from 'node:v8';

export function limitHeapGrowth(): void {
  // V8 sizes its heap by the machine's memory, which a function has only for its share of a processor.
  // Left to grow, the heap reaches three times what the work needs.
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}

/**
 * For a function that receives much and keeps little. Under the usual limit its small heap would be
 * collected whole for every few megabytes that come in, which takes a fifth of its time.
 */
export function makeRoomForGarbage(): void {
  setFlagsFromString('--heap-growing-percent=300');
}
