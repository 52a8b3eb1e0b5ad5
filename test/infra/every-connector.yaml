name: customer-master-data-production

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/production/reltio
    serviceUser: goldline.sync
    events:
      role: { principals: ["arn:aws:iam::111122223333:user/api"], externalIds: [example-id] }
  crm:
    type: salesforce
    loginUrl: https://crm.example.com
    secret: goldline/production/salesforce
    changeEvents: { eventSource: aws.partner/salesforce.com/00Dxx0000000001EAA/0YLxx0000000001GAA }
  marketing-cloud: { type: marketing-cloud, authUrl: https://mc.example.com, secret: goldline/production/mc }
  data-cloud:
    { type: data360, loginUrl: https://crm.example.com, secret: goldline/production/data360, connector: Mdm }
  warehouse:
    { type: postgres, url: "postgres://db.example.com:5432/people", secret: goldline/production/postgres }
  archive: { type: s3, bucket: example-archive }
  files:
    type: files
    sftp:
      hotel: { folder: guests, publicKeys: [ssh-ed25519 AAAAtestonly] }

syncs:
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: crm, object: Contact, externalId: Reltio_Id__c }
    fields: { LastName: LastName }
  contact-edits:
    from: { connection: crm, object: Contact }
    to: { connection: mdm, entityType: Contact }
    fields: { LastName: LastName }
  profiles:
    from: { connection: mdm, entityType: Contact }
    to: { connection: data-cloud, object: person, key: person_id }
    fields: { person_id: meta.id, last_name: LastName }
  members:
    from: { connection: data-cloud, object: Member__dlm, changedAt: Changed__c }
    to: { connection: warehouse, table: members, key: id }
    fields: { id: Id__c, points: Points__c }
  guests:
    from: { file: guests/*.csv, key: GuestId }
    to: { connection: marketing-cloud, dataExtension: Guests, key: GuestId }
    fields: { GuestId: GuestId, Name: Name }
  leads:
    from: { file: leads/*.csv, key: LeadId }
    to: { connection: mdm, entityType: Organization, source: Leads }
    fields: { Name: Name }
  opens:
    from: { connection: marketing-cloud, object: OpenEvent }
    to: { connection: archive }
    fields: { send_id: SendID }

feeds:
  connection: marketing-cloud
  list: Newsletter
  mode: merge
  resubscribe: newer-consent
  channel: CRM nightly export
