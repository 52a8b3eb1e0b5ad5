name: sample

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/reltio # a name in Secrets Manager
    serviceUser: goldline.sync
  crm:
    type: salesforce
    loginUrl: https://crm.example.com
    secret: goldline/salesforce

syncs:
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: crm, object: Contact, externalId: Reltio_Id__c }
    # Records what it would write, and writes nothing, also under `goldline dev`. Change it to live when ready.
    mode: shadow
    filter: Status != 'Inactive'
    fields:
      FirstName: FirstName
      LastName: LastName
      Title: Title
      Email: Email.Email
      Phone: all.Phone.filter(p, p.Type == 'Work')[0].Number
