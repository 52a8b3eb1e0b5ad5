# yaml-language-server: $schema=../../goldline.schema.json
name: demo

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
    brake: { deletesPerHour: 5 } # low, so that a few records reach it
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

  # Children: one record for each phone of an organization, under its account.
  phones:
    from: { connection: mdm, entityType: Organization, each: Phone }
    to: { connection: crm, object: Phone__c, externalId: Reltio_Id__c }
    parent: { sync: accounts, field: Account__c }
    deleteRelatedObjects: true
    fields:
      Number__c: Number
      Type__c: Type

  # A relationship as a lookup: the contact at its end gets the id of the account at its start.
  employers:
    from: { connection: mdm, relationType: Employs }
    to: { connection: crm, object: Contact }
    start: { sync: accounts, field: AccountId }
    end: { sync: contacts }
