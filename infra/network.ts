import { SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { Effect, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { FunctionOptions } from 'aws-cdk-lib/aws-lambda';
import { Validations } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { optionsOf } from './options.ts';

export type Network = Pick<FunctionOptions, 'vpc' | 'vpcSubnets' | 'securityGroups'>;

const INTERFACE_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/** One security group serves all the functions, so a database has one to admit. */
export function networkOf(scope: Construct): Network {
  const { vpc, vpcSubnets, securityGroups } = optionsOf(scope);
  if (!vpc || securityGroups) return { vpc, vpcSubnets, securityGroups };
  const group = new SecurityGroup(scope, 'SecurityGroup', { vpc, description: 'Goldline functions' });
  return { vpc, vpcSubnets, securityGroups: [group] };
}

/** Lambda makes a function's network interfaces with the function's own role. */
export function allowNetworkInterfaces(role: Role): void {
  role.addToPolicy(new PolicyStatement({ actions: INTERFACE_ACTIONS, resources: ['*'] }));
  // The function's code is refused them. Only its requests carry this key.
  role.addToPolicy(
    new PolicyStatement({
      effect: Effect.DENY,
      actions: INTERFACE_ACTIONS,
      resources: ['*'],
      conditions: { Null: { 'lambda:SourceFunctionArn': 'false' } },
    }),
  );
  Validations.of(role).acknowledge({
    id: 'AwsSolutions-IAM5[Resource::*]',
    reason: 'Lambda needs its actions on network interfaces on every resource.',
  });
}
