import { createReadStream, existsSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';

/**
 * The download side of Git LFS's batch API, at `/<door>/<repository>[.git]/info/lfs`. It hands out what `commitLfs` left
 * in the repository's `.git/lfs`.
 */
export async function serveLfs(root: string, request: IncomingMessage, response: ServerResponse) {
  const { url = '', headers, socket } = request;
  const [, base, repository = '', wanted = ''] =
    /^(\/\w+\/(\w+)(?:\.git)?\/info\/lfs\/objects)\/(\w+)$/.exec(url) ?? [];
  const fileOf = (oid: string) => join(root, repository, '.git/lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);

  if (wanted === 'batch') {
    const origin = `${socket instanceof TLSSocket ? 'https' : 'http'}://${headers.host}`;
    const header = headers.authorization ? { Authorization: headers.authorization } : {};
    const { objects } = (await json(request)) as { objects: { oid: string; size: number }[] };
    const answers = objects.map(({ oid, size }) =>
      existsSync(fileOf(oid))
        ? { oid, size, actions: { download: { href: `${origin}${base}/${oid}`, header } } }
        : { oid, size, error: { code: 404, message: 'Object does not exist on the server' } },
    );
    response
      .writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' })
      .end(JSON.stringify({ objects: answers }));
  } else if (wanted && existsSync(fileOf(wanted))) createReadStream(fileOf(wanted)).pipe(response);
  else response.writeHead(404).end();
}
