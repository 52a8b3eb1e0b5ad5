import type { Connector } from '../../engine/connector.ts';
import { routeEvent } from './event-filter.ts';
import { parseMessage, subjectOf } from './events.ts';
import { parseModel } from './model.ts';
import { sampleReader } from './samples.ts';
import { idIn } from './search.ts';
import { KEY_FIELD, reltioConnection, reltioFrom, reltioTo, typeUriOf } from './settings.ts';
import { ReltioSource } from './source.ts';
import { subscribe } from './subscription.ts';
import { Layout } from './target/layout.ts';
import { ReltioTarget } from './target/target.ts';
import { checkAgainstModel, shapeOfScope } from './view.ts';

export const reltio: Connector = {
  type: 'reltio',
  connection: reltioConnection,
  source: {
    from: reltioFrom,
    family: typeUriOf,
    hasOpaqueKeys: true,
    hasCasedKeys: true,
    keyOf: (from, text) => idIn(text, reltioFrom.parse(from).relationType ? 'relations' : 'entities'),
    events(connection, syncs) {
      const settings = reltioConnection.parse(connection);
      const subscriptions = syncs.map((sync) => subscribe(sync, syncs));
      return (message, onErasure) => {
        const event = parseMessage(message);
        if (event.kind === 'erased') for (const key of event.keys) onErasure?.(`${event.collection}/${key}`);
        return routeEvent(event, subscriptions, settings);
      };
    },
    subjectOf,
    connect: (connection, syncs, secrets) =>
      new ReltioSource(reltioConnection.parse(connection), syncs, secrets),
    schema(sync, { configuration }) {
      if (!configuration) return undefined;
      const subscription = subscribe(sync, [sync]);
      const model = parseModel(configuration);
      const shape = shapeOfScope(subscription, model.get(subscription.typeUri)?.());
      return { problems: checkAgainstModel(subscription, model), shape };
    },
    samples: (connection, sync, { configuration }) =>
      sampleReader(
        subscribe(sync, [sync]),
        reltioConnection.parse(connection),
        configuration ? parseModel(configuration) : undefined,
      ),
  },
  target: {
    to: reltioTo,
    keepsLinks: true,
    keyField: (to) => reltioTo.parse(to).source && KEY_FIELD,
    connect: (connection, secrets) => new ReltioTarget(reltioConnection.parse(connection), secrets),
    schema: (sync, { configuration }) =>
      configuration ? new Layout(sync, parseModel(configuration)) : undefined,
  },
};
