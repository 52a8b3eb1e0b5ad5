import { Course } from './course.ts';
import { FOLDERS } from './names.ts';
import { progressSchema } from './progress.ts';
import type { TurnSetting } from './setting.ts';

/** Takes each of a claim's open files as far as it can go. True if any has work that will end by itself. */
export async function takeTurn(setting: TurnSetting): Promise<boolean> {
  const { bucket, claim } = setting;
  const courses: Course[] = [];
  for (const key of await bucket.list(`${FOLDERS.open}${claim.name}/`)) {
    const progress = await bucket.readJson(key, progressSchema);
    if (progress) courses.push(new Course(setting, progress));
  }
  // A file that is partly released keeps its place, whatever has arrived since: the snapshot must not move.
  const isBegun = ({ progress }: Course) => Number(!['read', 'review'].includes(progress.step));
  let isWorking = false;
  for (const course of courses.sort((a, b) => isBegun(b) - isBegun(a))) {
    const wait = await course.advance();
    if (wait === 'busy') return true;
    isWorking ||= course.progress.step === 'count';
  }
  return isWorking;
}
