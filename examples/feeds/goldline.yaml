# yaml-language-server: $schema=../../goldline.schema.json
name: feeds

connections:
  email: { type: marketing-cloud, authUrl: https://mc.example.com, secret: goldline/mc }

feeds:
  connection: email
  list: Newsletter
  mode: merge
  resubscribe: newer-consent
  channel: CRM nightly export
