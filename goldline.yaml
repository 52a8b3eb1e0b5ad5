# yaml-language-server: $schema=goldline.schema.json
name: sample

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/reltio
    serviceUser: goldline.sync
  crm:
    type: salesforce
    loginUrl: https://crm.example.com
    secret: goldline/salesforce

syncs:
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: crm, object: Contact, externalId: Reltio_Id__c }
    filter: Status != 'Inactive'
    fields:
      FirstName: FirstName
      LastName: LastName
      Title: Title
      Email: Email.Email
      Phone: all.Phone.filter(p, p.Type == 'Work')[0].Number
      Birthdate: DoB
      LeadSource: { value: Web }

  accounts:
    from: { connection: mdm, entityType: Organization }
    to: { connection: crm, object: Account, externalId: Reltio_Id__c }
    fields:
      Name: Name
      Website: WebsiteURL
      NumberOfEmployees: NumberOfEmployees
