import { posix } from 'node:path';
import { isMap, isScalar, isSeq, LineCounter, parseDocument, type ParsedNode } from 'yaml';
import { PYTHON_VERSION, type Recipe } from '../../api/environment.js';
import { InvalidSpec } from '../../api/values.js';
import { oneLine } from '../../workload/diagnosis/messages.js';
import { checkRequirement, malformed, withoutComment, type Line } from './requirements.js';

// MLflow's python_env.yaml, and conda's environment files.

type Node = ParsedNode | null | undefined;

/** A file's recipe, and its requirements with their places. */
export interface Parsed {
  recipe: Recipe;
  lines: Line[];
}

const CONDA_SPEC = /^(?:[\w.:/-]+::)?\w[\w.-]*(?:[\s=<>!~[][\w\s.*,|=<>!~+[\]'"-]*)?$/;
/** Unless it is a variable, or one of the two names that Git hosts put there. The last form is anaconda.org's token. */
const LOGIN = /https?:\/\/(?:(?!git@|[\w-]+@dev\.azure\.com\/)[^/@\s]*[^/@\s}]@|[^/\s]+\/t\/\w)/;
const CHANNEL = /^\w[\w.:/%+-]*$/;

/** `field` is the MLproject's, if that names the file. Throws `InvalidSpec`. */
export function parseYamlFile(file: string, text: string, field?: 'python_env' | 'conda_env'): Parsed {
  const reader = new Reader(file, text);
  const isPythonEnv = ['python', 'build_dependencies'].some((key) => reader.get(key)) || /python_env/.test(file);
  return (field ? field === 'python_env' : isPythonEnv) ? readPythonEnv(reader) : readConda(reader);
}

function readPythonEnv(reader: Reader): Parsed {
  const node = reader.get('python');
  const version = isBlank(node) ? undefined : reader.line(node);
  if (version && !new RegExp(PYTHON_VERSION).test(version.text))
    throw reader.fault(node, 'is not a version such as 3.12');
  const [first, requirements] = [
    reader.requirements(reader.get('build_dependencies')),
    reader.requirements(reader.get('dependencies')),
  ];
  return {
    recipe: { pythonRange: version?.text, first: textsOf(first), requirements: textsOf(requirements) },
    lines: [...first, ...requirements],
  };
}

function readConda(reader: Reader): Parsed {
  const dependencies = reader.list(reader.get('dependencies'));
  const sections = dependencies.filter((item) => isMap(item) && item.has('pip'));
  // Before pip 21, conda's documentation had `-r file:requirements.txt`.
  const lines = sections.flatMap((item) => reader.requirements(reader.get('pip', item)));
  for (const line of lines) line.text = line.text.replace(/^-r\s*file:(?!\/)/, '-r ');
  const conda = dependencies
    .filter((item) => !sections.includes(item))
    .map((item) => reader.matching(item, CONDA_SPEC, 'is not a conda package: write it like numpy or numpy=2.1'));
  const python = conda.find((spec) => /^(?:\S+::)?python(?![\w.-])/.test(spec));
  if (lines.length > 0 && !conda.some((spec) => /^(?:\S+::)?pip(?![\w.-])/.test(spec))) conda.push('pip');
  const channels = reader
    .list(reader.get('channels'))
    .map((item) => reader.matching(item, CHANNEL, 'is not the name or address of a channel'));
  const variables = reader.variables(reader.get('variables'));
  const folder = posix.dirname(reader.file);
  return { recipe: { folder, python, channels, conda, requirements: textsOf(lines), variables }, lines };
}

function textsOf(lines: Line[]): string[] {
  return lines.map(({ text }) => text);
}

function isBlank(node: Node): boolean {
  return !node || (isScalar(node) && node.type === 'PLAIN' && /^(?:|~|null)$/.test(String(node.value)));
}

/** Every scalar is text, so that 3.10 stays what was typed. */
class Reader {
  private readonly lines = new LineCounter();
  private readonly top: Node;

  constructor(
    readonly file: string,
    text: string,
  ) {
    const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter: this.lines } as const;
    const { contents, errors } = parseDocument(text.replace(/\r\n?/g, '\n'), options);
    const [error] = errors;
    if (error)
      throw malformed(
        file,
        { text: '', number: this.numberAt(error.pos[0]) },
        `not valid YAML: ${oneLine(error.message)}`,
      );
    this.top = contents;
    if (!isBlank(contents) && !isMap(contents)) throw this.fault(contents, 'is not a mapping with "dependencies:"');
  }

  /** Of two equal keys the last wins, as in PyYAML. */
  get(key: string, within: Node = this.top): Node {
    return isMap(within)
      ? within.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key)?.value
      : undefined;
  }

  list(node: Node): ParsedNode[] {
    if (isBlank(node)) return [];
    if (!isSeq(node)) throw this.fault(node, 'is not a list: begin each item with "- "');
    return node.items.filter((item) => !isBlank(item));
  }

  /** These go into status, which anyone who can read the run sees. */
  line(node: Node): Line {
    if (!isScalar(node)) throw this.fault(node, 'an item is not plain text: check its indentation, and any ":"');
    const line = { text: String(node.value).trim(), number: this.numberAt(node.range[0]) };
    if (/[\0\n\uFFFD]/.test(line.text)) throw this.fault(node, 'is not one line of UTF-8 text');
    if (LOGIN.test(line.text)) {
      const remedy = 'has a login, which would show in the run: put it in the Secret of environment.secretRef';
      throw malformed(this.file, { ...line, text: '' }, remedy);
    }
    return line;
  }

  matching(node: Node, pattern: RegExp, fault: string): string {
    const { text } = this.line(node);
    if (!pattern.test(text)) throw this.fault(node, fault);
    return text;
  }

  requirements(node: Node): Line[] {
    const lines = this.list(node).map((item) => this.line(item));
    for (const line of lines) line.text = withoutComment(line.text).trim();
    const given = lines.filter((line) => line.text !== '');
    for (const line of given) checkRequirement(this.file, line);
    return given;
  }

  variables(node: Node): string[] {
    if (isBlank(node)) return [];
    if (!isMap(node)) throw this.fault(node, 'is not a mapping of variables');
    return node.items.map(({ key, value }) => {
      const name = this.matching(key, /^[A-Za-z_]\w*$/, 'is not the name of a variable');
      return `${name}=${isBlank(value) ? '' : this.line(value).text}`;
    });
  }

  fault(node: Node, fault: string): InvalidSpec {
    const text = isScalar(node) ? String(node.value) : '';
    return malformed(this.file, { text, number: this.numberAt(node?.range[0] ?? 0) }, fault);
  }

  private numberAt(offset: number): number {
    return this.lines.linePos(offset).line;
  }
}
