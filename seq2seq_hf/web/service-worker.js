// Lets the page open offline. Its small files come from the network when there is one; downloads.js keeps the rest.

import manifest from "./manifest.js";

const CACHE_NAME = `page of ${registration.scope}`;
const urls = new Set(["./", ...manifest.page_files].map((name) => new URL(name, registration.scope).href));

addEventListener("install", (event) => {
  skipWaiting();
  const addFiles = (cache) => Promise.allSettled([...urls].map((url) => cache.add(url)));
  event.waitUntil(caches.open(CACHE_NAME).then(addFiles));
});

addEventListener("fetch", (event) => {
  const url = event.request.url.split(/[?#]/)[0];
  const readCache = async () => (await caches.match(url, { cacheName: CACHE_NAME })) ?? Response.error();
  if (urls.has(url)) event.respondWith(fetch(event.request).catch(readCache));
});
