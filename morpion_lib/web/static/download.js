// Fetching a file of the page's, with progress, and with an error that says what went wrong.
export const STALL_MS = 15000;

export async function download(name, onBytes = () => {}) {
  const stop = new AbortController();
  let timer = setTimeout(() => stop.abort(), STALL_MS);
  let cause = "the connection failed";
  try {
    const response = await fetch(name, { signal: stop.signal });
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
    }
  }
}
