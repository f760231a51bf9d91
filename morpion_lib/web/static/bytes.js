// Text and deflated data, within the limit on a record's size.
export const MAX_BYTES = 2_000_000;

export const lettersOf = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

export function withinLimit(size) {
  if (size > MAX_BYTES) throw new RangeError("the record is larger than 2 MB");
}

// UTF-16 by its byte-order mark, or else UTF-8, or else Windows-1252.
export function asText(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2)];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

export async function piped(content, transform) {
  const [reader, chunks] = [new Blob([content]).stream().pipeThrough(transform).getReader(), []];
  for (let size = 0, chunk; (chunk = (await reader.read()).value); chunks.push(chunk)) {
    withinLimit((size += chunk.length));
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
