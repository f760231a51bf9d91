// Fetching a file of the page's, with progress, and with an error that says what went wrong.
export const STALL_MS = 15000;

let cache = "default";

// After a failure: a damaged file, or an error, may be what the browser has cached.
export function bypassCache() {
  cache = "reload";
}

export async function download(name, onBytes = () => {}) {
  const stop = new AbortController();
  let timer = setTimeout(() => stop.abort(), STALL_MS);
  let cause = "the connection failed";
  try {
    const response = await fetch(name, { signal: stop.signal, cache });
    if (!response.ok) throw new Error((cause = `the server answered ${response.status}`));
    const [reader, chunks] = [response.body.getReader(), []];
    for (let chunk; (chunk = (await reader.read()).value); ) {
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), STALL_MS);
      chunks.push(chunk);
      onBytes(chunk.length);
    }
    return new Blob(chunks);
  } catch {
    throw new Error(`${name} did not load, because ${stop.signal.aborted ? "its download stalled" : cause}`);
  } finally {
    clearTimeout(timer);
  }
}

// Replaces the browser's copies of a script and of those that it imports. Loading it will name any failure.
export async function refresh(script, done = new Set()) {
  if (done.has(script)) return;
  done.add(script);
  bypassCache();
  const text = await download(script).then((file) => file.text(), () => "");
  const imports = [...text.matchAll(/^import .* from "\.\/(.+)";\r?$/gm)];
  await Promise.all(imports.map(([, name]) => refresh(name, done)));
}

export async function downloadJson(name) {
  const text = await (await download(name)).text();
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${name} is damaged`);
  }
}

// A file that the page cannot start without. After a failure, `parent` offers to try again.
export async function insist(parent, name) {
  for (;;) {
    try {
      return await downloadJson(name);
    } catch (error) {
      const retry = Object.assign(document.createElement("button"), { textContent: "Try again" });
      parent.replaceChildren(`${error.message}. `, retry);
      await new Promise((resolve) => (retry.onclick = resolve));
      parent.replaceChildren("Loading…");
      bypassCache();
    }
  }
}
