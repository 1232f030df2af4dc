import type { ParameterSpec } from '../../api/sweep.js';
import { CliError } from '../output.js';

// What follows `-P name=`: a list of choices, or a range.

const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const INTEGER = /^[-+]?\d+$/;
/** Also what is only nearly a range, so that a slip is refused and not passed on as a constant. */
const RANGE = /^([-+]?\.?\d[-+.\de]*?)\.\.([-+.\de]*)((?::.*)?)$/is;

/** `asJson`: the program gets JSON, in which a number must not be a string. */
export function parseValues(name: string, text: string, asJson = false): ParameterSpec {
  const refuse = (fault: string): never => {
    throw new CliError(`-P ${JSON.stringify(`${name}=${text}`.slice(0, 100))}: ${fault}`);
  };
  const choices = split(text);
  if (choices.length > 1 && choices.at(-1) === '') choices.pop();
  else if (choices.length === 1 && RANGE.test(text)) return rangeOf(text, refuse);
  else if (choices.some((choice) => RANGE.test(choice)))
    refuse('give a range or a list, not both; a comma at the end takes each value as typed');
  return { values: asJson ? choices.map(typed) : choices };
}

/** At each comma that is not escaped, or between brackets that match. */
function split(text: string, heedsBrackets = true): string[] {
  const choices: string[] = [];
  let [choice, depth] = ['', 0];
  for (const [token] of text.matchAll(/\\,|./gs)) {
    if (heedsBrackets) depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
    if (depth < 0) break;
    if (token === ',' && depth === 0) {
      choices.push(choice);
      choice = '';
    } else choice += token === '\\,' ? ',' : token;
  }
  return depth === 0 ? [...choices, choice] : split(text, false);
}

function rangeOf(text: string, refuse: (fault: string) => never): ParameterSpec {
  const [, min = '', max = '', rest = ''] = RANGE.exec(text) ?? [];
  const words = rest.split(':').slice(1);
  const [step, type, scale] = [NUMBER, /^(int|float)$/, /^log$/].map((form) => words.find((word) => form.test(word)));
  const numbers = [min, max, step ?? '1'];
  const isUnderstood = words.length === [step, type, scale].filter(Boolean).length;
  if (!isUnderstood || !numbers.every((each) => NUMBER.test(each) && Number.isFinite(Number(each))))
    refuse('write a range as MIN..MAX, and then any of :STEP, :log, and :int or :float');
  const isInt = type === undefined ? numbers.every((each) => INTEGER.test(each)) : type === 'int';
  return {
    min: Number(min),
    max: Number(max),
    ...(isInt && { type: 'int' }),
    ...(scale !== undefined && { scale: 'log' }),
    ...(step !== undefined && { step: Number(step) }),
  };
}

function typed(choice: string): unknown {
  try {
    const value: unknown = JSON.parse(choice);
    return value === Infinity || value === -Infinity ? choice : value;
  } catch {
    return choice;
  }
}

/** In words, since `0..1` could be taken for floats. */
export function valuesText({ values, min, max, type, scale, step }: ParameterSpec): string {
  if (values)
    return values
      .map((value) => (typeof value === 'string' && /^[^\s,]+$/.test(value) ? value : JSON.stringify(value)))
      .join(', ');
  const range = `${type === 'int' ? 'whole numbers' : 'floats'} from ${min ?? ''} to ${max ?? ''}`;
  return `${range}${step === undefined ? '' : ` in steps of ${step}`}${scale === 'log' ? ', on a log scale' : ''}`;
}
