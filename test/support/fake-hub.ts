/** The Hugging Face hub on loopback. Like the real one, it redirects a download to a store at another origin. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";

export const COMMIT = "0123456789abcdef0123456789abcdef01234567";

/**
 * `files` maps the paths in the repository to files on disk. In `faults`, which may be changed later, `cutAfter` ends
 * each download after so many bytes, `stallAfter` leaves it hanging, `status` refuses it, and `noRanges` ignores ranges.
 */
export async function startFakeHub(repo, files, { token, ...faults } = {}) {
  const requests = [];
  const siblings = [{ rfilename: "README.md", size: 10 }];
  for (const [rfilename, file] of Object.entries(files)) {
    const hash = createHash("sha256");
    for await (const bytes of createReadStream(file)) hash.update(bytes);
    const { size } = statSync(file);
    siblings.push({ rfilename, size, lfs: { sha256: hash.digest("hex"), size } });
  }

  /** Git holds a JSON file itself, so that has no SHA-256. */
  const tree = siblings.slice(1).map(({ rfilename: path, size, lfs }) => {
    if (!path.endsWith(".json")) return { type: "file", path, size, oid: COMMIT, lfs: { oid: lfs.sha256, size } };
    const oid = createHash("sha1").update(`blob ${size}\0`).update(readFileSync(files[path])).digest("hex");
    return { type: "file", path, size, oid };
  });

  const store = await serve(({ url, headers }, response) => {
    requests.push({ to: "store", headers });
    if (faults.status) return response.writeHead(faults.status).end();
    const file = files[decodeURIComponent(url.slice(1))];
    const { size } = statSync(file);
    const start = faults.noRanges ? 0 : Number(/^bytes=(\d+)-$/.exec(headers.range)?.[1] ?? 0);
    if (start >= size) return response.writeHead(416).end();
    const range = start > 0 && { "content-range": `bytes ${start}-${size - 1}/${size}` };
    response.writeHead(range ? 206 : 200, { "content-length": size - start, ...range });
    const end = Math.min(size, start + (faults.cutAfter ?? faults.stallAfter ?? size));
    const body = createReadStream(file, { start, end: end - 1 });
    body.pipe(response, { end: end === size });
    if (end < size && faults.cutAfter) body.on("end", () => response.socket?.end());
  });
  const hub = await serve(({ url, headers }, response) => {
    requests.push({ to: "hub", headers });
    const path = url.split(`/${repo}/resolve/${COMMIT}/`)[1];
    if (token && headers.authorization !== `Bearer ${token}`) response.writeHead(401).end();
    else if (url === `/api/models/${repo}?blobs=true`) response.end(JSON.stringify({ sha: COMMIT, siblings }));
    else if (url === `/api/models/${repo}`) response.end(JSON.stringify({ sha: COMMIT }));
    else if (url === `/api/models/${repo}/tree/${COMMIT}?recursive=true`) response.end(JSON.stringify(tree));
    else if (path) response.writeHead(302, { location: `${store.url}/${path}` }).end();
    else response.writeHead(401).end('{"error":"Invalid username or password."}');
  });
  return { url: hub.url, requests, faults, close: () => void [hub.close(), store.close()] };
}

export async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
