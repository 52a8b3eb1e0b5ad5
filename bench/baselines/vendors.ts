interface Credentials {
  readonly clientId: string;
  readonly clientSecret: string;
}

export interface Vendors {
  readonly reltio: Credentials & { tenantUrl: string; authUrl: string; serviceUser: string };
  readonly salesforce: Credentials & { loginUrl: string };
}

/** From the environment, which spares the baselines the AWS SDK and a call to Secrets Manager. */
export const vendors: Vendors = JSON.parse(process.env.VENDORS ?? '');
