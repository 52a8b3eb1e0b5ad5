import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';

/** The text of each file under a prefix, by name. */
export async function filesIn(pipeline, Prefix, Bucket = pipeline.resources.bucket) {
  const s3 = new S3Client({ ...pipeline.clientOptions, forcePathStyle: true });
  const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket, Prefix }));
  const files = {};
  for (const { Key } of Contents)
    files[Key] = await (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToString();
  s3.destroy();
  return files;
}

export async function recordsOf(pipeline, sync) {
  const lines = Object.values(await filesIn(pipeline, `exports/${sync}/`))
    .join('')
    .split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
