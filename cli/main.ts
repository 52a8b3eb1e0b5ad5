import { enableCompileCache } from 'node:module';
import { Command, CommanderError, Option } from 'commander';
import { limitHeapGrowth } from '../shared/engine/heap.ts';
import { HOLDS } from '../shared/engine/outcome.ts';
import { InputError } from '../shared/operations/input-error.ts';
import { CommandError, EXIT } from './errors.ts';
import { printable, printError } from './terminal.ts';
import { wholeNumber } from './whole-number.ts';

// Each command's code is imported when it runs, so that `--help` loads neither the SDK nor the CDK.
enableCompileCache();

const program = new Command('goldline')
  .description('Keeps Salesforce in step with Reltio golden records.')
  .option('--config <file>', 'the config file (default: goldline.yaml)')
  .addOption(
    new Option('--stack <name>', 'the deployed stack (default: goldline-NAME)').env('GOLDLINE_STACK'),
  )
  .option('--json', 'print only JSON on standard output')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
  .showHelpAfterError('Add --help to see what the command takes.')
  .exitOverride();

const MOST = 999_999;
const anyCount = wholeNumber(0, MOST);

const endpointsOption = () =>
  new Option('--endpoints <file>', 'address the `dev` that wrote this file, not a deployed stack');

const formatOption = () =>
  new Option('--format <format>', 'default: a table on a terminal, csv for a .csv file, else jsonl').choices([
    'jsonl',
    'csv',
    'table',
  ]);

const lakeOption = () => new Option('--connection <name>', 'which Data 360 connection, if there are several');

const causeOption = () =>
  new Option('--cause <cause>', "only this cause, such as STRING_TOO_LONG or 'STRING_TOO_LONG Title'");

const afterOption = () => new Option('--after <place>', 'go on where the last page ended');

const limitOption = (byDefault: number) =>
  new Option('--limit <n>', 'the size of a page').default(byDefault).argParser(wholeNumber(1, MOST));

const portOption = () =>
  new Option('--port <n>', "the console's port on 127.0.0.1; 0 takes a free one (default: 4653)").argParser(
    wholeNumber(0, 65_535),
  );

function addOne(one: string, earlier: string[] = []): string[] {
  return [...earlier, one];
}

function addNames(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(',').map((name) => name.trim())];
}

program
  .command('demo')
  .description('run sample changes through the whole pipeline on this machine')
  .option('--console', 'then keep changes coming, and serve the console to watch them')
  .addOption(portOption().implies({ console: true }))
  .action(async (_, command) => (await import('./demo.ts')).demo(command.optsWithGlobals()));

program
  .command('init')
  .description('write a small project that deploys, with one sync in shadow mode')
  .argument('[folder]', 'where to write it', '.')
  .action(async (folder, _, command) => (await import('./init.ts')).init(folder, command.optsWithGlobals()));

program
  .command('validate')
  .description('check the config, and its names against saved or live schemas')
  .option('--live', 'log in to each connection and check each field against its schema')
  .addOption(new Option('--save-schemas', 'as --live, and save what it fetched').implies({ live: true }))
  .option('--openapi [connection]', 'print only the schema that the syncs need, to upload by hand')
  .addOption(endpointsOption().implies({ live: true }))
  .hook('preAction', limitHeapGrowth)
  .action(async (_, command) => (await import('./validate.ts')).validate(command.optsWithGlobals()));

program
  .command('preview')
  .description('map a file of entities, events or rows, and send nothing')
  .argument('<sync>', 'the name of a sync')
  .argument('<file>', 'JSON, JSON Lines or CSV; - reads standard input')
  .option('--live', "use live schemas, and the target's own test if it has one; nothing is stored")
  .addOption(endpointsOption().implies({ live: true }))
  .hook('preAction', limitHeapGrowth)
  .action(async (sync, file, _, command) =>
    (await import('./preview.ts')).preview(sync, file, command.optsWithGlobals()),
  );

program
  .command('drop')
  .description('upload a file to the landing bucket, follow it and print its report')
  .argument('<file>', 'CSV or JSON Lines, plain or in zip, gzip or PGP')
  .option('--to <folder>', 'the folder under inbound/ (default: the one where its name is read)')
  .option('--wait <seconds>', 'how long to follow it', anyCount, 3600)
  .addOption(endpointsOption())
  .action(async (file, _, command) => (await import('./drop.ts')).drop(file, command.optsWithGlobals()));

program
  .command('dev')
  .description('run the pipeline on this machine until stopped')
  .option('--endpoints <file>', 'write the addresses to this file once ready')
  .option('--live <names>', 'connections that go to their real URLs, separated by commas', addNames)
  .option('--record <dir>', 'save each vendor request and response, without credentials')
  .action(async (_, command) => (await import('./dev.ts')).dev(command.optsWithGlobals()));

program
  .command('status')
  .description("show each sync's outcomes, backlog, lag and holds, and the vendors' quota")
  .addOption(new Option('--over <span>', 'show outcomes over time instead').choices(['day', 'month']))
  .option('--failures <n>', 'how many failed records to list for each sync', anyCount, 10)
  .addOption(endpointsOption())
  .action(async (_, command) => (await import('./status.ts')).status(command.optsWithGlobals()));

program
  .command('console')
  .description('see the pipeline and mend it in a browser')
  .addOption(portOption())
  .addOption(endpointsOption())
  .action(async (_, command) => (await import('./console.ts')).runConsole(command.optsWithGlobals()));

program
  .command('explain')
  .description('show what happened to a record in each sync, and what would happen now')
  .argument('<key>', "a source's key or URI, a target's id, or an email address")
  .option('--sync <name>', 'only in this sync')
  .option('--ledger-only', 'ask no vendor, and show only what happened')
  .addOption(limitOption(20))
  .addOption(afterOption())
  .addOption(endpointsOption())
  .action(async (key, _, command) => (await import('./explain.ts')).explain(key, command.optsWithGlobals()));

program
  .command('failures')
  .description('group failed records by cause, each with a remedy')
  .argument('[sync]', 'only this sync')
  .addOption(causeOption())
  .option('--list', 'list the records, a page at a time')
  .option('--dead-letters', 'list the messages that could not be read')
  .addOption(limitOption(100))
  .addOption(afterOption().implies({ list: true }))
  .addOption(endpointsOption())
  .action(async (sync, _, command) =>
    (await import('./failures.ts')).failures(sync, command.optsWithGlobals()),
  );

for (const [name, description] of [
  ['replay', 'try failed records again'],
  ['dismiss', 'give up on failed records, and leave the target as it is'],
] as const) {
  const command = program
    .command(name)
    .description(description)
    .argument('[sync]', 'only this sync')
    .addOption(causeOption())
    .option('--key <key...>', 'only these source keys')
    .option('--all', 'every failed record of every sync')
    .option('--dead-letters', 'the messages that could not be read')
    .addOption(endpointsOption())
    .action(async (sync) =>
      (await import('./replay.ts')).settleFailures(name, sync, command.optsWithGlobals()),
    );
  if (name === 'dismiss') command.option('--yes', 'do not ask first on a terminal');
}

for (const [name, description] of [
  ['pause', 'stop a sync, and keep its work for later'],
  ['resume', 'let a paused sync go on'],
] as const) {
  program
    .command(name)
    .description(description)
    .argument('[sync]', 'the name of a sync')
    .option('--all', 'every sync')
    .addOption(endpointsOption())
    .action(async (sync, _, command) =>
      (await import('./pause.ts')).pause(sync, command.optsWithGlobals(), name === 'pause'),
    );
}

program
  .command('approve')
  .description('list held changes, or approve or reject them')
  .argument('[sync]', 'the sync whose holds to decide; with no sync and no --all, only list')
  .option('--all', 'decide the holds of every sync')
  .option('--reject', 'drop the held changes and leave the target as it is')
  .addOption(new Option('--only <kind>', 'only this kind of hold').choices(HOLDS))
  .option('--key <key...>', 'only these source keys')
  .option('--yes', 'do not ask first on a terminal')
  .addOption(endpointsOption())
  .action(async (sync, _, command) =>
    (await import('./approve.ts')).approve(sync, command.optsWithGlobals()),
  );

program
  .command('forget')
  .description('remove a person from the ledger and from snapshots; opt-outs stay in force')
  .argument('<keys...>', 'email addresses, or keys of files, Marketing Cloud or Data 360')
  .option('--sync <name>', 'only in this sync')
  .option('--wait <seconds>', 'how long to wait for the workers', anyCount, 60)
  .option('--yes', 'do not ask first')
  .addOption(endpointsOption())
  .action(async (keys, _, command) => (await import('./forget.ts')).forget(keys, command.optsWithGlobals()));

program
  .command('gaps')
  .description('list the opt-outs that could not be restored in Marketing Cloud')
  .option('--dismiss', 'give up on them')
  .option('--yes', 'do not ask first')
  .addOption(endpointsOption())
  .action(async (_, command) => (await import('./gaps.ts')).gaps(command.optsWithGlobals()));

const listingCommand = (name: string) =>
  program
    .command(name)
    .argument('[syncs...]', 'the syncs to look at (default: all)')
    .option('--all', 'every sync')
    .option('--where <filter>', "only the records that match, in the source's own filter language")
    .addOption(new Option('--key <key...>', 'only these source keys').conflicts('where'))
    .addOption(new Option('--keys-from <file>', 'only the keys in this file, one a line').conflicts('where'))
    .option('--show <n>', 'how many records of each kind to show (default: 3)', anyCount)
    .option('--out <file>', 'write all of them to this file, as JSON Lines')
    .addOption(endpointsOption());

listingCommand('plan')
  .description('show what a backfill would change and cost, and write nothing')
  .option('--undeployed', 'before the first deployment: use no stack, and an empty ledger')
  .action(async (syncs, _, command) => (await import('./plan.ts')).plan(syncs, command.optsWithGlobals()));

listingCommand('verify')
  .description('compare source with target: missing, different and orphaned records')
  .option('--repair', 'queue a repair for each; deletes and clears stay under the brake')
  .action(async (syncs, _, command) =>
    (await import('./verify.ts')).verify(syncs, command.optsWithGlobals()),
  );

program
  .command('backfill')
  .description('load every record of a source, in AWS; with no sync, show the last backfill')
  .argument('[syncs...]', 'the syncs to load; parents go before children and relations')
  .option('--all', 'load every sync whose source can be listed')
  .option('--where <filter>', "only the records that match, in the source's own filter language")
  .addOption(new Option('--key <key...>', 'only these source keys').conflicts('where'))
  .addOption(new Option('--keys-from <file>', 'only the keys in this file, one a line').conflicts('where'))
  .option('--recreate', 'clear the table in Data 360 or PostgreSQL first')
  .option('--yes', 'do not ask before clearing')
  .option('--wait', 'follow it until it ends (default: only on a terminal)')
  .option('--no-wait', 'do not follow it')
  .addOption(new Option('--pause', 'stop sending keys').conflicts(['resume', 'cancel']))
  .addOption(new Option('--resume', 'go on after a pause').conflicts('cancel'))
  .option('--cancel', 'end it; what has been written stays')
  .addOption(endpointsOption())
  .action(async (syncs, _, command) =>
    (await import('./backfill.ts')).backfill(syncs, command.optsWithGlobals()),
  );

program
  .command('export')
  .description("read a connection's records into a file or standard output")
  .argument('<connection>', 'the name of a connection')
  .argument('<object>', 'what to read, such as OpenEvent or the name of a table')
  .option('--since <time>', 'from this time, in UTC unless it has an offset, or from 30m, 12h or 7d ago')
  .option('--until <time>', 'up to this time, which is left out')
  .option('--date-field <name>', 'the field that the times apply to')
  .option('--where <condition>', "such as 'SendID = 4711'; repeat it for more", addOne)
  .option('--fields <names>', 'only these fields, separated by commas', addNames)
  .option('--out <file>', 'write to this file')
  .addOption(formatOption())
  .addOption(endpointsOption())
  .action(async (connection, object, _, command) =>
    (await import('./export.ts')).exportRows(connection, object, command.optsWithGlobals()),
  );

program
  .command('query')
  .description('run SQL in Data 360, and print every row')
  .argument('<sql>', 'a SELECT statement; - reads standard input')
  .option('--param <name=value>', 'text for :name, or name:number=5 and so on; repeat it for more', addOne)
  .option('--out <file>', 'write to this file')
  .addOption(formatOption())
  .addOption(lakeOption())
  .addOption(endpointsOption())
  .action(async (sql, _, command) => (await import('./query.ts')).query(sql, command.optsWithGlobals()));

program
  .command('objects')
  .description("list Data 360's objects, with their fields, types and relations")
  .argument('[object]', 'only this one, by API name or label')
  .option('--out <file>', 'write to this file')
  .addOption(formatOption())
  .addOption(lakeOption())
  .addOption(endpointsOption())
  .action(async (object, _, command) =>
    (await import('./objects.ts')).objects(object, command.optsWithGlobals()),
  );

program
  .command('contract')
  .description('check what Goldline assumes of a vendor, with a few marked records in your sandbox')
  .argument('<connection>', 'the name of a connection')
  .option('--only <checks>', 'only these checks, separated by commas', addNames)
  .option('--yes', 'do not ask first')
  .addOption(endpointsOption())
  .action(async (connection, _, command) =>
    (await import('./contract.ts')).contract(connection, command.optsWithGlobals()),
  );

program
  .command('import')
  .description("write a config from another product's files")
  .command('reltio-connector')
  .description("from the profile and the mapping of Reltio's Salesforce connector")
  .requiredOption('--profile <file>', "the connector's profile, or a tenant's profiles by name")
  .requiredOption('--mapping <file>', "the profile's mapping")
  .option('--out <path>', 'a folder, or a .yaml file', '.')
  .option('--profile-name <name>', 'which profile to take from a file of several')
  .option('--schemas <dir>', 'saved schemas, for the types of attributes and the ends of relations')
  .option('--force', 'replace the config and the report if they exist')
  .hook('preAction', limitHeapGrowth)
  .action(async (_, command) => (await import('./import.ts')).importConnector(command.optsWithGlobals()));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongUse;
  } else if (error instanceof CommandError) {
    printError(...error.lines);
    process.exitCode = error.exitCode;
  } else if (error instanceof InputError) {
    printError(error.message);
    process.exitCode = EXIT.finding;
  } else {
    // Node would print it as it is, with its cause and its properties.
    printError(...String(error instanceof Error ? error.stack : error).split('\n'));
    process.exit(EXIT.finding);
  }
}
