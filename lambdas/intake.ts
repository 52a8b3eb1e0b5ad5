import type { SQSEvent } from 'aws-lambda';
import { Intake } from '../shared/engine/flow/intake.ts';
import { makeRoomForGarbage } from '../shared/engine/heap.ts';
import { fromLambda } from '../shared/engine/stack/queues.ts';
import { environment, lambda } from './runtime.ts';
import { services } from './services.ts';

makeRoomForGarbage(300);

const intake = new Intake(services, environment('GOLDLINE_CONNECTION'));

export const handler = lambda((event: SQSEvent) => intake.handle(event.Records.map(fromLambda)));
