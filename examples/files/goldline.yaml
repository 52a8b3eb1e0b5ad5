# yaml-language-server: $schema=../../goldline.schema.json
name: guests
connections:
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: goldline/salesforce }

syncs:
  guests:
    from: { file: guests/*, key: GuestId }
    to: { connection: crm, object: Contact, externalId: Guest_Id__c }
    filter: Nights > 0
    fields:
      FirstName: row["First Name"]
      LastName: row["Last Name"]
      Email: Email
      Description: "string(Nights) + ' nights from ' + Arrival"
