import { Composer, CST, type Document, Lexer, Parser, type Tags } from 'yaml';
import { InvalidSpec } from '../api/invalid-spec.js';
import { oneLine } from '../run/diagnosis/text.js';
import { maxCharacters, maxDepth, maxTokens, overLimit, tooDeep } from './limits.js';

export function notYaml(cause: string): InvalidSpec {
  return new InvalidSpec(`MLproject is not valid YAML: ${oneLine(cause)}`);
}

/** The one document of a file, with its aliases unresolved. Throws `InvalidSpec`. */
export function parseYaml(saved: string, customTags: Tags): Document.Parsed | undefined {
  let text = saved.replace(/\r\n?/g, '\n');
  let [document, another] = compose(text, customTags);
  const repaired = document?.errors.length ? indentQuotedCommands(text) : text;
  if (repaired !== text) [document, another] = compose((text = repaired), customTags);

  const problem = document?.errors[0] ?? document?.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (problem) throw notYaml(`${problem.message} at ${placeOf(problem.pos[0], text)}`);
  if (another) throw notYaml('it holds more than one document: remove the later "---"');
  return document;
}

/** The library's `parseDocument`, but for its pretty errors and its check for equal keys, which take quadratic time. */
function compose(text: string, customTags: Tags): (Document.Parsed | undefined)[] {
  const composer = new Composer({
    schema: 'failsafe',
    customTags,
    resolveKnownTags: false,
    merge: true,
    uniqueKeys: false,
  });
  // The library makes an Error for each faulty token, and their stack traces would cost more than the parsing.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const [document, another] = composer.compose(tokensOf(text), true, text.length);
    return [document, another];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Feeds the parser by hand, to stop at a limit before the tree is built. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme !== CST.SCALAR && !lexeme.startsWith(' ') && ++count > maxTokens) {
      throw overLimit(maxTokens, 'YAML tokens', 'move data into a file of its own');
    }
    yield* parser.next(lexeme);
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > maxDepth + 2) throw tooDeep();
  }
  yield* parser.end();
}

/** PyYAML lets a quoted command go on at any indentation, and real files rely on it. The standard does not. */
function indentQuotedCommands(text: string): string {
  const quoted = /^( *)command: +(?:"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*')(?= *(?:#.*)?$)/gm;
  let added = 0;
  return text.replace(quoted, (command, indent: string) =>
    command.replace(/\n */g, () => {
      added += indent.length;
      if (added > maxCharacters) throw overLimit(maxCharacters, 'characters', 'indent the lines of its commands');
      return `\n${indent} `;
    }),
  );
}

function placeOf(offset: number, text: string): string {
  const lines = text.slice(0, offset).split('\n');
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}
