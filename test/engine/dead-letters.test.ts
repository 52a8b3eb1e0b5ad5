import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { bareEvent, startWorld } from '../world.ts';

const damaged = (sourceObjectUri) => ({ body: '{"cut', attributes: { sourceObjectUri } });

test('an erasure purges the unreadable messages that name its key, and no others', async () => {
  const { pipeline } = await startWorld();
  const client = new S3Client(pipeline.clientOptions);
  async function foldersAfter(messages) {
    pipeline.sendEvents(messages);
    await pipeline.idle();
    const { Contents } = await client.send(new ListObjectsV2Command({ Bucket: pipeline.resources.bucket }));
    return Contents.map(({ Key }) => Key.replace(/^dead-letters\/|[^/]+$/g, '')).sort();
  }
  const MessageAttributes = { sourceObjectUri: { Value: 'entities/a' } };
  const enveloped = { body: JSON.stringify({ Message: '{"cut', MessageAttributes }), attributes: {} };
  const named = ['entities/a', 'entities/ab', 'relations/a', 'relations/r', 'entities/../a'].map(damaged);
  expect(await foldersAfter([...named, enveloped, bareEvent('ab', {}, 'ENTITY_REMOVED')])).toEqual([
    'mdm/',
    'mdm/entities/a/',
    'mdm/entities/a/',
    'mdm/entities/ab/',
    'mdm/relations/a/',
    'mdm/relations/r/',
  ]);

  const erasures = [
    bareEvent('a', {}, 'ENTITY_REMOVED_GDPR'),
    bareEvent('r', { sourceObjectUri: 'relations/r' }, 'RELATIONSHIP_REMOVED_GDPR'),
  ];
  expect(await foldersAfter(erasures)).toEqual(['mdm/', 'mdm/entities/ab/', 'mdm/relations/a/']);
});
