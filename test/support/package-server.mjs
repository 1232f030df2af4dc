// Serves the folders that packages.py makes: /conda/CHANNEL/…, and /INDEX/simple/ for each folder of wheels.
// Several indexes can be joined, as in /pypi+later/simple. Under /locked, everything needs the password.
// Under /as/NAME, requests are listed at /requests/NAME, and a POST to /publish/NAME adds the index `later`.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const [root, host, port] = process.argv.slice(2);
const AUTHORIZATION = `Basic ${btoa('reader:s3cr3t p@ss"word')}`;
const requests = new Map();
const published = new Set();

const hashOf = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');

function listProject(response, indexes, project) {
  const links = indexes.flatMap((index) =>
    readdirSync(join(root, index))
      .filter((file) => file.startsWith(`${project}-`))
      .map(
        (file) =>
          `<a href="../../../${index}/${encodeURIComponent(file)}#sha256=${hashOf(join(root, index, file))}">${file}</a>`,
      ),
  );
  // PyTorch's index refuses what it does not have.
  const missing = indexes.includes('pytorch') ? 403 : 404;
  response.writeHead(links.length > 0 ? 200 : missing, { 'content-type': 'text/html' }).end(links.join('\n'));
}

createServer(({ url = '', method, headers }, response) => {
  const [, name = '', locked, rest = ''] = /^(?:\/as\/([^/]+))?(\/locked)?\/(.*)$/.exec(
    decodeURIComponent(url.split('?')[0]),
  );
  const [first = '', second = '', project = ''] = rest.split('/');
  if (first === 'requests') return void response.end(JSON.stringify(requests.get(second) ?? []));
  if (first === 'publish') return void response.end(String(published.add(second).size));
  if (name) requests.set(name, [...(requests.get(name) ?? []), `${method} ${rest}`]);
  if (locked && headers.authorization !== AUTHORIZATION) {
    return void response.writeHead(401, { 'www-authenticate': 'Basic realm="packages"' }).end();
  }
  if (second === 'simple')
    return listProject(response, [...first.split('+'), ...(published.has(name) ? ['later'] : [])], project);
  const path = join(root, rest);
  if (!existsSync(path) || !statSync(path).isFile()) return void response.writeHead(404).end();
  const cache = rest.endsWith('.whl') ? 'max-age=31536000, immutable' : 'no-cache';
  response.writeHead(200, { 'content-length': statSync(path).size, 'cache-control': cache });
  if (method === 'HEAD') response.end();
  else createReadStream(path).pipe(response);
}).listen(Number(port), host);
