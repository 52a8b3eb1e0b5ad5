import { describe, expect, it } from 'vitest';
import { mishaps, startPulls } from './pulls.ts';

describe('a merge', () => {
  const merge = { key: 'lost', operation: 'merge', ids: ['kept', 'lost'] };

  it.each(mishaps(2))('joins the entities and ends the link, after call %i meets %s', async (nth, fault) => {
    const { create, pull, spoil, reltio, link } = await startPulls();
    const [owner, survivor] = [await create('lost'), await create('kept')];
    spoil(nth, fault);
    expect((await pull({ ...merge, owner })).status).toBe('failed');
    expect((await pull({ ...merge, owner })).ids).toEqual([survivor]);
    expect(reltio.ids('Contact')).toEqual([survivor]);
    expect(['kept', 'lost'].map((id) => Boolean(link(survivor, id).deleteDate))).toEqual([false, true]);
  });

  it.each([1, 2])("does not take a gateway's page for the answer to call %i", async (nth) => {
    const { create, pull, spoil } = await startPulls();
    const [owner] = [await create('lost'), await create('kept')];
    spoil(nth, { status: 200, body: '<html>Sign in</html>' });
    expect((await pull({ ...merge, owner })).failure).toMatchObject({ kind: 'outage', code: 'BAD_ANSWER' });
  });

  it('awaits a survivor that has no entity', async () => {
    const { create, pull } = await startPulls();
    const { failure } = await pull({ ...merge, owner: await create('lost') });
    expect([failure.kind, failure.code, failure.field]).toEqual(['awaiting', 'AWAITING', undefined]);
  });
});
