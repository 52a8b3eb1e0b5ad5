import { App, Stack } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Goldline } from 'goldline';

const app = new App();
const platform = new Stack(app, 'Platform');
const stack = new Stack(app, 'CustomerSync');

new Goldline(stack, 'Goldline', {
  config: 'goldline.yaml',
  vpc: new Vpc(platform, 'Vpc'),
  encryptionKey: new Key(platform, 'Key', { enableKeyRotation: true }),
  alarmTopic: Topic.fromTopicArn(stack, 'OnCall', 'arn:aws:sns:eu-west-1:111122223333:on-call'),
  tags: { team: 'customer-data' },
});
