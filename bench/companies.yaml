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
  accounts:
    from: { connection: mdm, entityType: Organization }
    to: { connection: crm, object: Account, externalId: Reltio_Id__c }
    fields:
      Name: Name
      Description: Description
      NumberOfEmployees: NumberOfEmployees
      Website: WebsiteURL

  phones:
    from: { connection: mdm, entityType: Organization, each: Phone }
    to: { connection: crm, object: Phone__c, externalId: Reltio_Id__c }
    parent: { sync: accounts, field: Account__c }
    fields:
      Number__c: Number
      Type__c: Type

  owners:
    from: { connection: mdm, relationType: Subsidiary }
    to: { connection: crm, object: Account }
    start: { sync: accounts, field: Owner_Account__c }
    end: { sync: accounts }
