import * as z from 'zod';
import { ACCOUNT, arnOf, REGION } from './account.ts';
import type { Json } from './call.ts';
import { secretArnOf } from './secrets.ts';

export interface TemplateResource {
  Type: string;
  Properties?: Json | undefined;
}

/** A CloudFormation template, as far as local mode reads it. */
export interface Template {
  Resources: Record<string, TemplateResource>;
  Outputs?: Record<string, { Value: unknown }> | undefined;
}

const PSEUDO_PARAMETERS: Readonly<Record<string, string>> = {
  'AWS::AccountId': ACCOUNT,
  'AWS::Partition': 'aws',
  'AWS::Region': REGION,
  'AWS::StackId': arnOf('cloudformation', 'stack/local/1'),
  'AWS::StackName': 'local',
  'AWS::URLSuffix': 'amazonaws.com',
};

/** The SDK sends to a queue URL's own host, so none may be left pointing at AWS. */
const AWS_QUEUE_ORIGIN = /https:\/\/sqs\.[\w-]+\.amazonaws\.com(\.cn)?(?=\/)/g;

const list = z.array(z.unknown());
const variables = z.record(z.string(), z.unknown()).default({});

/** Gives each resource its local name, and replaces intrinsic functions with their values. */
export class Resolver {
  readonly #template: Template;
  readonly #origin: string;

  constructor(template: Template, origin: string) {
    this.#template = template;
    this.#origin = origin;
  }

  /** The resources of one type, each with its properties resolved and checked. */
  resources<Schema extends z.ZodType>(
    type: string,
    schema: Schema,
  ): { id: string; name: string; arn: string; properties: z.output<Schema> }[] {
    const found = Object.entries(this.#template.Resources).filter(([, { Type }]) => Type === type);
    return found.map(([id, { Properties = {} }]) => {
      const parsed = schema.safeParse(this.resolve(Properties));
      if (!parsed.success)
        throw new Error(`Local mode cannot build ${id}:\n${z.prettifyError(parsed.error)}`);
      const { Name, Arn } = this.#attributesOf(id);
      return { id, name: Name, arn: Arn, properties: parsed.data };
    });
  }

  resolve(value: unknown): unknown {
    if (typeof value === 'string') return value.replace(AWS_QUEUE_ORIGIN, this.#origin);
    if (Array.isArray(value)) return value.map((item) => this.resolve(item));
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, this.resolve(item)] as const);
    const [name = '', argument] = entries[0] ?? [];
    const isIntrinsic = entries.length === 1 && (name === 'Ref' || name.startsWith('Fn::'));
    return isIntrinsic ? this.resolve(this.#evaluate(name, argument)) : Object.fromEntries(entries);
  }

  #evaluate(name: string, argument: unknown): unknown {
    if (name === 'Ref')
      return PSEUDO_PARAMETERS[String(argument)] ?? this.#attribute(String(argument), 'Ref');
    const [first, second] = [argument].flat();
    switch (name) {
      case 'Fn::GetAtt':
        return this.#attribute(String(first), String(second));
      case 'Fn::Sub':
        return this.#substitute(String(first), variables.parse(second));
      case 'Fn::Join':
        return list.parse(second).join(String(first));
      case 'Fn::Split':
        return String(second).split(String(first));
      case 'Fn::Select':
        return list.parse(second)[Number(first)];
      default:
        throw new Error(`Local mode does not emulate ${name}.`);
    }
  }

  #substitute(text: string, values: Json): string {
    return text.replace(/\$\{([^}]+)\}/g, (_, variable: string) => {
      const path = variable.split('.');
      return String(values[variable] ?? this.#evaluate(path.length > 1 ? 'Fn::GetAtt' : 'Ref', path));
    });
  }

  #attribute(id: string, name: string): string {
    const value = this.#attributesOf(id)[name];
    if (value === undefined) throw new Error(`Local mode does not emulate the attribute ${name} of ${id}.`);
    return value;
  }

  #attributesOf(id: string): { Name: string; Arn: string; [attribute: string]: string } {
    const resource = this.#template.Resources[id];
    if (!resource) throw new Error(`The template refers to ${id}, which it does not have.`);
    const { Type, Properties = {} } = resource;
    const nameIn = (property: string, otherwise = id) =>
      String(this.resolve(Properties[property] ?? otherwise));
    const named = (Name: string, Arn: string, Ref = Name) => ({ Name, Arn, Ref });
    switch (Type) {
      case 'AWS::SQS::Queue': {
        const name = nameIn('QueueName', Properties.FifoQueue ? `${id}.fifo` : id);
        const url = `${this.#origin}/${ACCOUNT}/${name}`;
        return { ...named(name, arnOf('sqs', name), url), QueueName: name, QueueUrl: url };
      }
      case 'AWS::DynamoDB::Table':
        return named(nameIn('TableName'), arnOf('dynamodb', `table/${nameIn('TableName')}`));
      case 'AWS::S3::Bucket': {
        const name = nameIn('BucketName', id.toLowerCase());
        return named(name, `arn:aws:s3:::${name}`);
      }
      case 'AWS::SecretsManager::Secret': {
        const arn = secretArnOf(nameIn('Name'));
        return { ...named(nameIn('Name'), arn, arn), Id: arn };
      }
      case 'AWS::Transfer::Server':
        return { ...named(id, arnOf('transfer', `server/${id}`)), ServerId: id };
      case 'AWS::Lambda::Function':
        return named(id, arnOf('lambda', `function:${id}`));
      default:
        return named(id, arnOf(Type.split('::')[1]?.toLowerCase() ?? '', id));
    }
  }
}
