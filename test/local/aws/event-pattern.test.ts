import { describe, expect, it } from 'vitest';
import { eventPattern, matches } from '../../../local/aws/event-pattern.ts';

describe('an event pattern', () => {
  it.each([
    [{ source: 'aws.partner/one', detail: { kind: 'b' } }, true],
    [{ source: 'aws.s3', detail: { kind: 'b' } }, false],
    [{ source: 'aws.partner/one', detail: { kind: 'c' } }, false],
    [{ source: 'aws.partner/one' }, false],
  ])('matches %j: %s', (event, expected) => {
    expect(matches({ source: [{ prefix: 'aws.partner/' }], detail: { kind: ['a', 'b'] } }, event)).toBe(
      expected,
    );
  });

  it('is refused with an operator that is not emulated', () => {
    expect(eventPattern.safeParse({ source: [{ suffix: 'x' }] }).success).toBe(false);
  });
});
