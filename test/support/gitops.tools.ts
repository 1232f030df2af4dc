import { condaEnv, debs } from '../harness/tools/install.js';

export const helm = condaEnv('helm', ['kubernetes-helm=4.2.0']);
export const prometheus = debs('prometheus', ['prometheus']);
// Argo CD embeds a Lua 5.1.
export const lua = debs('lua', ['lua5.1']);
