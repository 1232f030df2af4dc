import { dirname } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CLI, cli, freePort, shellRun, useNamespace, writeKubeconfig } from '../harness/index.js';
import { calls } from '../faults/call.js';
import { behindProxy } from '../support/cli-proxy.js';
import { useFolders } from '../support/folders.js';
import { shells } from '../support/shells.tools.js';
import { inTerminal, quoted } from '../support/terminal.js';

const ns = useNamespace({ operator: false, others: 1 });
const other = ns.others[0]!;
const folder = useFolders();

beforeAll(async () => {
  for (const name of ['wine-red', 'wine-white', 'mnist']) await ns.create(shellRun(name, 'true'));
  await other.create(shellRun('elsewhere', 'true'));
});

// In each, Ctrl-T prints the line as it stands, and empties it.
const startFiles = {
  '.bashrc': `eval "$(projectrun completion bash)"
bind -x '"\\C-t": echo "<$READLINE_LINE>"; READLINE_LINE='
PS1='ready '`,
  '.zshrc': `autoload -U compinit; compinit -u -D
source <(projectrun completion zsh)
show() { print -r -- "<$BUFFER>"; BUFFER=; }; zle -N show; bindkey '^T' show
PS1='ready '`,
  '.config/fish/config.fish': `projectrun completion fish | source
set fish_autosuggestion_enabled 0
bind ctrl-t 'echo "<$(commandline)>"; commandline ""'
function fish_prompt; echo 'ready '; end`,
  // Without it, fish would read every manual page in the background.
  '.cache/fish/generated_completions/none': '',
};

describe.concurrent('Tab', () => {
  test.for(['bash', 'zsh', 'fish'])('in %s', async (shell, { onTestFinished }) => {
    const HOME = folder({
      ...startFiles,
      'bin/projectrun': `#!/bin/sh\nexec ${quoted(process.execPath, CLI)} "$@"`,
      'other config': { link: other.kubeconfig },
      'manifest.yaml': '',
    });
    const PATH = [`${HOME}/bin`, dirname(shells.bin('zsh')), process.env.PATH].join(':');
    const homes = { HOME, ZDOTDIR: HOME, XDG_CONFIG_HOME: `${HOME}/.config`, XDG_CACHE_HOME: `${HOME}/.cache` };
    // fish would wait for any other terminal to answer its queries.
    const env = { ...homes, XDG_DATA_HOME: HOME, PATH, KUBECONFIG: ns.kubeconfig, TERM: 'dumb' };
    const terminal = inTerminal(`exec ${shell} -i`, { env, cwd: HOME });
    onTestFinished(terminal.close);
    await terminal.shows(/ready/);

    for (const [typed, added] of [
      ['tensorb', 'oard'],
      ['logs --fol', 'low'],
      ['render -o j', 'son'],
      ['render --output=y', 'aml'],
      ['render -f man', 'ifest.yaml'],
      ['render --filename=man', 'ifest.yaml'],
      ['logs w', 'ine-'],
      ['wait wine-red wine-', 'white'],
      [`logs --namespace=${other.name} `, 'elsewhere'],
      ['shell --kubeconfig ~/other\\ config --context "test" e', 'lsewhere'],
      // No file stands in for a run.
      ['logs man', ''],
    ]) {
      terminal.type(`projectrun ${typed}\t\x14`);
      expect((await terminal.shows(/<projectrun (.*?) ?>/))[1]).toBe(`${typed}${added}`);
    }
  });

  test('in zsh, with the script in a folder of fpath', async ({ onTestFinished }) => {
    const HOME = folder({
      '.zshrc': `fpath+=~/functions\n${startFiles['.zshrc'].replace(/^source.*$/m, '')}`,
      'functions/_projectrun': (await cli(['completion', 'zsh'])).stdout,
      'bin/projectrun': `#!/bin/sh\nexec ${quoted(process.execPath, CLI)} "$@"`,
    });
    const env = { HOME, ZDOTDIR: HOME, PATH: `${HOME}/bin:${process.env.PATH}` };
    const terminal = inTerminal(`exec ${shells.bin('zsh')} -i`, { env });
    onTestFinished(terminal.close);
    await terminal.shows(/ready/);
    terminal.type('projectrun tensorb\t\x14');
    expect((await terminal.shows(/<projectrun (.*?) ?>/))[1]).toBe('tensorboard');
  });
});

describe.concurrent('no run is offered, and nothing is said', () => {
  const nothing = { exitCode: 0, stdout: 'words', stderr: '' };
  const ask = ['__complete', '--', 'projectrun logs '];

  test('with no cluster, a closed port or a refused login', async () => {
    const closed = writeKubeconfig({ server: `https://127.0.0.1:${await freePort()}` });
    for (const KUBECONFIG of [`${folder()}/missing`, closed, writeKubeconfig({ token: 'expired' })])
      expect(await cli(ask, { env: { KUBECONFIG } })).toMatchObject(nothing);
  });

  test('when the server never answers', async ({ onTestFinished }) => {
    const { proxy, cli: proxied } = await behindProxy(ns, onTestFinished);
    proxy.always(calls('list', 'projectruns'), () => undefined);
    expect(await proxied(ask)).toMatchObject(nothing);
  });
});
