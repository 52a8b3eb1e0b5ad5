# yaml-language-server: $schema=../../goldline.schema.json
name: demo

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/reltio
    serviceUser: goldline.sync
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: goldline/salesforce }
  email: { type: marketing-cloud, authUrl: https://mc.example.com, secret: goldline/mc }
  lake: { type: data360, loginUrl: https://crm.example.com, secret: goldline/data360, connector: Mdm }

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

  # The way back: what people edit in Salesforce goes to Reltio.
  contact-edits:
    from: { connection: crm, object: Contact }
    to: { connection: mdm, entityType: Contact }
    fields: { LastName: LastName, Title: Title }

  accounts:
    from: { connection: mdm, entityType: Organization }
    to: { connection: crm, object: Account, externalId: Reltio_Id__c }
    brake: { deletesPerHour: 5 } # low, so that a few records reach it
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
    fields: { Number__c: Number, Type__c: Type }

  # A relationship as a lookup: the contact at its end gets the id of the account at its start.
  employers:
    from: { connection: mdm, relationType: Employs }
    to: { connection: crm, object: Contact }
    start: { sync: accounts, field: AccountId }
    end: { sync: contacts }

  subscribers:
    from: { connection: mdm, entityType: Contact }
    to: { connection: email, object: Subscriber }
    filter: has(Email.Email)
    fields: { EmailAddress: Email.Email, First Name: FirstName }

  audience:
    from: { connection: mdm, entityType: Contact }
    to: { connection: email, dataExtension: GoldenContacts, key: SubscriberKey }
    filter: has(Email.Email)
    fields: { EmailAddress: Email.Email, FirstName: FirstName, LastName: LastName }

  # Goldline creates this object and its data stream.
  profiles:
    from: { connection: mdm, entityType: Contact }
    to: { connection: lake, object: person, key: person_id }
    filter: Status != 'Inactive'
    fields: { person_id: meta.id, first_name: FirstName, last_name: LastName, title: Title }

# Subscriber and unsubscribe files, such as those in inbound/ here.
feeds:
  - { connection: email, folder: newsletter, list: Newsletter, mode: merge, resubscribe: newer-consent }
  - { connection: email, folder: members, list: Members, mode: replace, resubscribe: newer-consent }
