export interface ColumnError {
  readonly name: string;
  readonly code: number;
  readonly message: string;
  readonly isKey: boolean;
}

/** One object of a batch is refused. The call still answers 200. */
export class ObjectRefusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Bad data and a deadlock alike come as code 2, "Errors Occurred". */
export class RowRefusal extends ObjectRefusal {
  readonly columns: readonly ColumnError[];

  constructor(message: string, columns: readonly ColumnError[] = []) {
    super(2, message);
    this.columns = columns;
  }
}

/** A Retrieve is refused. The call answers 200, with the message in OverallStatus. */
export class RetrieveRefusal extends Error {}

/** A whole call is refused. */
export class SoapFault extends Error {
  readonly party: 'Client' | 'Server' | 'Security';
  readonly code: number | undefined;

  constructor(party: SoapFault['party'], message: string, code?: number) {
    super(message);
    this.party = party;
    this.code = code;
  }
}

export const FAULTS = {
  throttled: new SoapFault('Server', 'Rate Limited', 17),
  outage: new SoapFault('Server', 'Unplanned Outage', 2),
  maintenance: new SoapFault('Server', 'Planned Outage', 8),
  'no-permission': new SoapFault('Client', 'API Permission Failed', 11),
  'token-expired': new SoapFault('Security', 'Token Expired'),
};

export type FaultName = keyof typeof FAULTS;
