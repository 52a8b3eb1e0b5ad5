const SCALE = 18;
const WHOLE_DIGITS = 20;
const SHORT_AND_PLAIN = /^(?:0|-?[1-9]\d{0,18})(?:\.\d{0,17}[1-9])?$/;

/** The value times 10^18, rounded half away from zero. Undefined unless it fits DECIMAL(38, 18). */
export function scaled(text: string): bigint | undefined {
  const match = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', exponent = '0'] = match;
  const shift = BigInt(SCALE + Number(exponent) - fraction.length);
  const digits = BigInt(whole + fraction);
  const size = shift >= 0 ? digits * 10n ** shift : (digits + 10n ** -shift / 2n) / 10n ** -shift;
  if (String(size).length > WHOLE_DIGITS + SCALE) return undefined;
  return sign ? -size : size;
}

export function unscaled(value: bigint): string {
  const digits = String(value < 0 ? -value : value).padStart(SCALE + 1, '0');
  const text = `${digits.slice(0, -SCALE)}.${digits.slice(-SCALE)}`.replace(/\.?0*$/, '');
  return value < 0 ? `-${text}` : text;
}

/** The one spelling of a number: no exponent, and no needless zero. */
export function decimal(text: string): string | undefined {
  if (SHORT_AND_PLAIN.test(text)) return text;
  const value = scaled(text);
  return value === undefined ? undefined : unscaled(value);
}

export function isLong(text: string): boolean {
  return /^-?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
}

/** A double keeps any 15 significant digits. */
export function fitsDouble(text: string): boolean {
  return text.length <= 15 || text.replace(/\D/g, '').replace(/^0+|0+$/g, '').length <= 15;
}
