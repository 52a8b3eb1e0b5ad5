# yaml-language-server: $schema=../goldline.schema.json
name: bench

connections:
  email: { type: marketing-cloud, authUrl: https://mc.example.com, secret: goldline/mc }

feeds:
  { connection: email, list: Newsletter, mode: replace, resubscribe: newer-consent, channel: Nightly export }
