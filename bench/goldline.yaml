# yaml-language-server: $schema=../goldline.schema.json
name: bench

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
    fields:
      FirstName: FirstName
      Middle_Name__c: MiddleName
      LastName: LastName
      Title: Title
      Department: Department
      Birthdate: DoB
      Age__c: Age
      Active__c: Active
      Gender__c: codes.Gender
      Member_Code__c: "'M-' + MemberNumber"
      Email: Email.Email
      Phone: all.Phone.filter(p, p.Type == 'Work')[0].Number
      MobilePhone: all.Phone.filter(p, p.Type == 'Mobile')[0].Number
      MailingStreet: Street
      MailingCity: City
      MailingPostalCode: PostalCode
      MailingCountry: Country
      Description: Description
      HasOptedOutOfEmail: OptedOut == true
      LeadSource: { value: Web }
