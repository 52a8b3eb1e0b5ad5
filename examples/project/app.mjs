import { synthesizeApp } from 'goldline';

synthesizeApp({
  // For another stage: npx cdk deploy -c config=prod.yaml
  config: 'goldline.yaml',
  // Also vpc, encryptionKey and alarmTopic: see node_modules/goldline/docs/cdk.md
  options: (_stack, name) => ({ tags: { goldline: name } }),
});
