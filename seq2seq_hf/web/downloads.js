// Downloading the large files with progress, and keeping them for the next visit. A file is { name, url, size }.

import manifest from "./manifest.js";

const CACHE_NAME = `files of ${new URL(".", location.href)}`;

/** Return the bytes of `files` by name. `onProgress` gets the counts of received and of all bytes. */
export async function downloadFiles(files, onProgress) {
  const cache = await openCache();
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  let receivedBytes = 0;
  const entries = files.map(async ({ name, url, size }) => {
    const cachedResponse = await cache?.match(url);
    const response = cachedResponse ?? (await fetch(url));
    if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, controller) {
        onProgress((receivedBytes += chunk.length), totalBytes);
        controller.enqueue(chunk);
      },
    });
    const bytes = new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
    if (bytes.length !== size) throw new Error(`${name} has ${bytes.length} bytes instead of ${size}`);
    if (!cachedResponse) await cache?.put(url, new Response(bytes)).catch(console.warn); // the storage may be full
    return [name, bytes];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** Open the cache, where the browser allows one, and evict the files of earlier deployments: a URL has a hash. */
async function openCache() {
  try {
    const cache = await caches.open(CACHE_NAME);
    const files = [manifest.runtime, ...manifest.models.flatMap((model) => model.files)];
    const urls = new Set(files.map((file) => new URL(file.url, location.href).href));
    await Promise.all((await cache.keys()).map((request) => urls.has(request.url) || cache.delete(request)));
    return cache;
  } catch {
    return null;
  }
}
