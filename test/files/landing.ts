import { S3Client } from '@aws-sdk/client-s3';
import { Bucket } from '../../shared/files/bucket.ts';
import { reportFolderOf, reportSchema } from '../../shared/files/report.ts';

/** A running pipeline's bucket, as a sender and an operator use it. */
export function landingOf(pipeline) {
  const bucket = new Bucket(new S3Client(pipeline.clientOptions), pipeline.resources.bucket);
  const landing = {
    bucket,
    put: (path, content) => bucket.write(`inbound/${path}`, Buffer.from(content)),
    text: async (key) => Buffer.concat(await (await bucket.open(key)).body.toArray()).toString(),
    /** Of the path's last upload. */
    async report(path) {
      const keys = await bucket.list(reportFolderOf(path));
      return bucket.readJson(keys.findLast((key) => key.endsWith('.json')) ?? 'none', reportSchema);
    },
    /** Uploads a file, and gives its report once the pipeline is at rest. */
    async drop(path, content) {
      await landing.put(path, content);
      await pipeline.idle();
      return landing.report(path);
    },
    /** Lets time pass and runs the schedule once. A crashed turn keeps its lease for 15 minutes. */
    async tick(afterMinutes = 1) {
      pipeline.clock.advance(afterMinutes * 60_000);
      await pipeline.invoke('split');
      await pipeline.idle();
    },
  };
  return landing;
}

export function withoutZeros(counts) {
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));
}
