/** What Marketing Cloud does not document. Each starts at the likelier answer; a client must work with any. */
export class Switches {
  /** A token dies this long after it was issued, whatever `expires_in` said. */
  tokenLifetimeMs = 20 * 60_000;
  /** Token requests past this many in 20 minutes get 429. */
  tokensPer20Minutes = Infinity;
  /** The HTTP status for an `account_id` that the integration cannot reach. */
  wrongAccountStatus: 400 | 401 = 401;
  /** The HTTP status of a fault other than throttling or an expired token. */
  faultStatus: 200 | 500 | 503 = 500;
  loginFailedText: 'Login failed' | 'Login Failed' = 'Login failed';
  partialStatus: 'Has Errors' | 'Has Error' = 'Has Errors';

  /** Calls past this many in a minute are throttled. */
  callsPerMinute = Infinity;
  /** Calls past this many at once are throttled. A call lasts as long as the server's latency says. */
  mostConcurrentCalls = 20;
  /** A write to a table or list that another call is still writing is a deadlock's victim. */
  parallelWritesDeadlock = false;
  /** A write of more objects than this times out. */
  mostObjectsInTime = Infinity;
  /**
   * - `error-results`: nothing is saved, and each result has code 71000.
   * - `ok-results`: nothing is saved, each result says OK, and only OverallStatus says Error.
   * - `half-results`: the first half is saved, and the other results are missing.
   * - `gateway`: everything is saved, and the answer is HTTP 504.
   */
  timeoutLooksLike: 'error-results' | 'ok-results' | 'half-results' | 'gateway' = 'error-results';
  /** A Retrieve that matches more rows than this times out. */
  mostRowsInTime = Infinity;

  /** The most rows in a page, whatever the client asked for. */
  pageSize = 2500;
  cursorLifetimeMs = 20 * 60_000;
  /** Each page has a new RequestID, and the old one dies. */
  cursorIdChanges = false;
  shufflesRows = false;
  betweenIncludesEnds = true;
  oneValueInFails = false;
  mostValuesInFilter = Infinity;
  /** Off: the offset of a `dateTime` is dropped, and its wall time is taken as the server's. */
  convertsOffsets = true;
  /** Subscriber keys, addresses, row keys and text filters ignore letter case. */
  valuesIgnoreCase = true;
  /** Names of columns and attributes ignore letter case. */
  namesIgnoreCase = true;
  /** An upsert says "Created" even when it updated, or the reverse, after its verb. */
  upsertMessageFollowsVerb = false;

  /** Off: Update with UpdateAdd gets 68001 for a subscriber. */
  updateUpsertsSubscribers = true;
  missingSubscriberCode: 12001 | 12015 = 12001;
  /** Off: a write that names an address and no key reaches only the oldest key that has it. */
  addressReachesEveryKey = false;
  /** What becomes of `Unsubscribed` on a new subscriber. */
  createdAsUnsubscribed: 'kept' | 'ignored' | 'refused' = 'kept';
  /** A write of a subscriber with no Status makes them Active. */
  omittedStatusReactivates = false;
  /** A `Lists` entry with no Status makes an unsubscribed membership Active. */
  listEntryWithoutStatusReactivates = false;
  /** A `Lists` entry that makes a membership Active also undoes a master unsubscribe. */
  joiningListReactivatesMaster = false;
  /** A `Lists` entry with no Action, for a member, gets 13006. Off: it acts as `upsert`. */
  listEntryWithoutActionFails = false;
  removingNonMemberFails = false;
  updatingNonMemberCode: 13007 | 12009 = 13007;
  /** The rest of a subscriber is saved although one of its `Lists` entries fails. */
  savesDespiteListError = false;
  /** Off: an empty value leaves an attribute as it was. */
  emptyAttributeClears = true;
  /** A master unsubscribe marks each of the person's memberships Unsubscribed too. */
  masterUnsubscribeReachesLists = true;
  /** Writing `Unsubscribed` to someone who already is gets 12012. */
  repeatedUnsubscribeFails = false;
  /** A master unsubscribe in a child unit reaches the same key in every unit. */
  childUnsubscribeReachesEnterprise = false;
  /** Off: someone who was deleted while unsubscribed comes back unsubscribed. */
  deleteForgetsOptOut = true;
  executeResultsHaveOrdinals = false;
  listNamesAreUnique = false;

  /** Off: Create with UpdateAdd gets 68000 for a row. */
  createUpsertsRows = false;
  duplicateTableCode: 310003 | 310006 | 310007 = 310007;
  /** `DataExtensionObject[x]` prefers the table whose key is x to the one whose name is. */
  tableKeyWinsOverName = false;
  /** A child unit reaches the parent's tables as `ENT.name`. */
  sharedTablePrefixWorks = false;
  unknownColumnFails = false;
  deletingMissingRowFails = false;
  /** An upsert must hold every required column even when its row exists. */
  upsertNeedsRequiredColumns = false;
  /** An empty value is stored as 1/1/1900, 0 or False. Off: it fails the row. */
  emptyValueIsZero = false;
  /** Where a bad value's code is: in ValueErrors under code 2, in the result itself, or nowhere. */
  rowErrorCodeIs: 'nested' | 'outer' | 'absent' = 'nested';
  /** What becomes of `Z` or an offset in a Date column's value. */
  rowDateOffsetIs: 'converted' | 'ignored' | 'refused' = 'ignored';
  /** `03/04/2025 09:15:02 AM`, not `3/4/2025 9:15:02 AM`. */
  padsDates = false;
  padsDecimals = true;
  capitalizesBooleans = true;
  booleansTakeDigits = true;
  numberBits: 32 | 53 = 32;
  /** The length of a Text column that has no MaxLength. */
  unboundedTextLength = Infinity;
  /** A null is read with `xsi:nil`, not as an empty Value. */
  nullReadsAsNil = false;

  eventIdsAreUnique = false;
  /** A new event moves its Send's ModifiedDate. */
  eventsModifySend = false;
  unsubListIsRetrievable = true;
  surveyAnswersAreRetrievable = true;
  /** Dotted names, such as `Subscriber.SubscriberKey`, can be retrieved from SMS events. */
  smsReferencesAreRetrievable = true;
}
