import { vi } from 'vitest';

const USER = 'old.connector';

const link = (sourceTable, value, attributes = undefined) => ({
  type: 'SFDC',
  sourceTable,
  value,
  attributes,
});

const office = (number) => ({ Type: 'Office', Number: number });

/** Plays the connector for the example's mapping, through the simulators' controls. */
export function playConnector(pipeline) {
  const [reltio, salesforce] = [pipeline.reltio(), pipeline.salesforce()];
  const records = {};
  /** Salesforce dates an edit by the second. */
  const later = () => pipeline.clock.advance(2000);

  function linked(entity, crosswalks) {
    reltio.put(entity);
    later();
    reltio.put({ ...entity, crosswalks, user: USER });
    later();
  }

  function post(id, attributes) {
    later();
    reltio.patch(id, attributes, { source: 'SFDC', user: USER });
    later();
  }

  function addContact(id) {
    const fields = { FirstName: 'Old', LastName: id, Phone: '100', LeadSource: 'Master data' };
    records[id] = salesforce.insert('Contact', { ...fields, AccountId: records.acme });
    const attributes = { FirstName: 'Old', LastName: id, Phone: office('100') };
    linked({ id, type: 'Contact', attributes }, [link('Contact', records[id], attributes)]);
    reltio.relate({ type: 'Employs', start: 'acme', end: id });
  }

  /** All that it did before Goldline had a queue. */
  function addHistory(contacts) {
    const unheard = vi.spyOn(pipeline, 'sendEvents').mockImplementation(() => undefined);
    records.acme = salesforce.insert('Account', { Name: 'Acme', Golden_Uri__c: 'entities/acme' });
    const [copied, typed] = ['L1', 'L2'].map((Number__c) =>
      salesforce.insert('Licence__c', { Number__c, Holder__c: 'Acme', Account__c: records.acme }),
    );
    records.licence = typed;
    const [own, Licence] = [{ Name: 'Acme', Status: 'Customer' }, { Number: 'L1' }];
    linked({ id: 'acme', type: 'Organization', attributes: { ...own, Licence } }, [
      link('Account', records.acme, own),
      link('Licence__c', copied, { Licence }),
      link('Licence__c', typed, { Licence: { Number: 'L2' } }),
    ]);
    for (const id of contacts) addContact(id);
    const [start] = contacts;
    const ends = { Contact__c: records[start], Account__c: records.acme };
    records.advice = salesforce.insert('Adviser__c', { ...ends, Subject__c: 'Tax' });
    const attributes = { Subject: 'Tax' };
    const crosswalks = [link('Adviser__c', records.advice)];
    reltio.relate({ id: 'advice', type: 'Advises', start, end: 'acme', attributes, crosswalks });
    pipeline.clock.advance(86_400_000);
    unheard.mockRestore();
  }

  return {
    records,
    later,
    addContact,
    addHistory,
    toSalesforce(id, FirstName) {
      salesforce.update(records[id], { FirstName });
      post(id, { FirstName });
    },
    toReltio: (id, FirstName) => post(id, { FirstName }),
  };
}
