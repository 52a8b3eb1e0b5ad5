const DOMAINS = ['example.com', 'example.org', 'mail.example.net'];
const ROWS_PER_CHUNK = 10_000;

export function addressAt(index: number, seed: number): string {
  return `person.${index}.${seed}@${DOMAINS[index % DOMAINS.length]}`;
}

/** Every fifth address has a capital, and the times take each of their forms in turn. */
function lineAt(index: number, seed: number): string {
  const time = new Date(1_700_000_000_000 + index * 7000).toISOString();
  const forms = [time.slice(0, 10), time.slice(0, 16), `${time.slice(0, 16)}Z`, `${time.slice(0, 19)}Z`];
  const address = addressAt(index, seed);
  return `${index % 5 === 0 ? `P${address.slice(1)}` : address},${forms[index % forms.length]}\n`;
}

/** A subscriber file of the people from `first` on. */
export async function* subscriberFile(first: number, rows: number, seed: number): AsyncGenerator<Buffer> {
  yield Buffer.from('emailAddress,time\n');
  for (let done = 0; done < rows; done += ROWS_PER_CHUNK) {
    const length = Math.min(ROWS_PER_CHUNK, rows - done);
    yield Buffer.from(Array.from({ length }, (_, at) => lineAt(first + done + at, seed)).join(''));
  }
}
