# yaml-language-server: $schema=../../goldline.schema.json
name: email

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/reltio
    serviceUser: goldline.sync
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: goldline/salesforce }
  email: { type: marketing-cloud, authUrl: https://mc.example.com, secret: goldline/mc }
  lake: { type: s3 }

syncs:
  # Golden contacts go to Salesforce, to All Subscribers and to a sendable data extension.
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: crm, object: Contact, externalId: Reltio_Id__c }
    fields: { FirstName: FirstName, LastName: LastName, Email: Email.Email }

  subscribers:
    from: { connection: mdm, entityType: Contact }
    to: { connection: email, object: Subscriber }
    filter: has(Email.Email)
    fields: { EmailAddress: Email.Email, First Name: FirstName, Last Name: LastName }

  audience:
    from: { connection: mdm, entityType: Contact }
    to: { connection: email, dataExtension: GoldenContacts, key: SubscriberKey }
    filter: has(Email.Email)
    onFilterExit: delete
    fields: { EmailAddress: Email.Email, FirstName: FirstName, LastName: LastName }

  # These two update the contacts above, and never create one.
  # A subscriber key is the Reltio id, with a suffix after ~ if the id has capitals.
  unsubscribes:
    from: { connection: email, object: UnsubEvent, everyMinutes: 5 }
    to: { connection: crm, object: Contact }
    # Leaving one list is no opt-out from all email.
    filter: IsMasterUnsubscribed
    lookups:
      contact:
        connection: crm
        object: Contact
        by: Reltio_Id__c
        key: SubscriberKey.split('~')[0]
    existingId: lookup.contact.Id
    fields:
      HasOptedOutOfEmail: { value: true }

  bounces:
    # With one record for each subscriber, a late bounce never overwrites a newer one.
    from: { connection: email, object: BounceEvent, where: [EventType = HardBounce], key: SubscriberKey }
    to: { connection: crm, object: Contact }
    lookups:
      contact:
        connection: crm
        object: Contact
        by: Reltio_Id__c
        key: SubscriberKey.split('~')[0]
    existingId: lookup.contact.Id
    fields:
      EmailBouncedDate: EventDate
      EmailBouncedReason: truncate(default(SMTPReason, BounceCategory, EventType), 255)

  # Engagement goes to exports/opens/ and exports/clicks/ in the stack's bucket, a folder for each day.
  opens:
    from: { connection: email, object: OpenEvent }
    to: { connection: lake, partitionBy: event_time }
    fields: { event_id: meta.id, event_time: EventDate, send_id: SendID, subscriber_key: SubscriberKey }

  clicks:
    from: { connection: email, object: ClickEvent }
    to: { connection: lake, partitionBy: event_time }
    fields:
      event_id: meta.id
      event_time: EventDate
      send_id: SendID
      subscriber_key: SubscriberKey
      url: URL
