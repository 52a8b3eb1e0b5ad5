# yaml-language-server: $schema=../goldline.schema.json
name: bench

connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/ExampleTenant01
    secret: goldline/reltio
    serviceUser: goldline.sync
  email:
    type: marketing-cloud
    authUrl: https://mc.example.com
    secret: goldline/mc

syncs:
  guests:
    from: { connection: mdm, entityType: Contact }
    to: { connection: email, dataExtension: Guests, key: GuestId }
    fields:
      FirstName: FirstName
      LastName: LastName
      Title: Title
      Email: Email.Email
      Source: { value: Reltio }
