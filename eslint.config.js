import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// Imports point one way: a folder may import only from the folders listed for it.
const base = ['api', 'kube', 'controller'];
const features = ['project', 'source', 'tracking', 'distributed', 'viewer'];
const mayImport = {
  api: [],
  kube: [],
  controller: [],
  image: ['api'],
  run: base,
  project: [...base, 'run'],
  source: [...base, 'run', 'project'],
  tracking: [...base, 'run', 'project'],
  distributed: [...base, 'run'],
  viewer: [...base, 'run'],
  operator: [...base, 'run', ...features],
  cli: [...base, 'run', ...features, 'image', 'operator'],
};

const importRules = Object.entries(mayImport).flatMap(([folder, allowed]) => {
  const barred = Object.keys(mayImport).filter((other) => other !== folder && !allowed.includes(other));
  if (barred.length === 0) return [];
  const pattern = { regex: `^(\\.\\./)+(${barred.join('|')})/`, message: `src/${folder} may not depend on it.` };
  return [{ files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } }];
});

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  ts.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      eqeqeq: ['error', 'smart'],
      'max-depth': ['error', 3],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**'],
    rules: {
      complexity: ['error', { max: 20, variant: 'modified' }],
      'max-lines': ['error', 300],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  importRules,
  {
    // Tests carry no annotations and read untyped JSON; the rules about promises still hold there.
    files: ['test/**'],
    rules: Object.fromEntries(
      [
        'no-explicit-any',
        'no-non-null-assertion',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'restrict-plus-operands',
        'restrict-template-expressions',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
  { files: ['**/*.{js,mjs}'], extends: [ts.configs.disableTypeChecked], rules: { 'no-undef': 'off' } },
);
