import ts from 'typescript';

/** Kubernetes' own values, of `restartPolicy` and of a condition's `status`. */
const NOT_REASONS = ['Always', 'Never', 'OnFailure', 'True', 'False', 'Unknown'];

/** As in `if (reason === 'OOMKilled') return { reason, … }`. */
const passesOn = ({ left, parent }: ts.BinaryExpression) =>
  ts.isIfStatement(parent) && parent.thenStatement.getText().includes(`return { ${left.getText()},`);

/** Whether the code only looks for the text, or names it in a type or a list. That outlives the last place that gives it. */
function isOnlyMentioned({ parent }: ts.Node) {
  if (ts.isBinaryExpression(parent)) return /^[!=]==$/.test(parent.operatorToken.getText()) && !passesOn(parent);
  if (ts.isCallExpression(parent)) return /\.(includes|has)$/.test(parent.expression.getText());
  return ts.isLiteralTypeNode(parent) || ts.isCaseClause(parent) || ts.isArrayLiteralExpression(parent);
}

/** The capitalized words that this TypeScript gives as values: its reasons, conditions and states, among others. */
export function wordsGivenBy(source: string) {
  const words: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isStringLiteral(node) && !isOnlyMentioned(node)) words.push(node.text);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('source.ts', source, ts.ScriptTarget.Latest, true));
  return words.filter((word) => /^(OOM)?[A-Z][a-z][A-Za-z]*$/.test(word) && !NOT_REASONS.includes(word));
}
