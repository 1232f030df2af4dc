import { condaEnv, debs } from '../harness/tools/install.js';

export const helm = condaEnv('helm', ['kubernetes-helm=4.2.0']);
// The command alone: Flux's controllers are published only as images.
export const flux = condaEnv('flux', ['flux=2.8.8']);
export const prometheus = debs('prometheus', ['prometheus']);
// Argo CD embeds a Lua 5.1.
export const lua = debs('lua', ['lua5.1']);
