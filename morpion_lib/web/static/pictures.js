// Pictures that carry their game: the twin of records/pictures.py.
import { lettersOf, piped } from "./bytes.js";

const IN_SVG = /id=["']morpion-solitaire-record["'][^<>]{0,200}>([^<]*)</;

async function inPng(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const inflated = (data) => piped(data, new DecompressionStream("deflate"));
  // A chunk is its size, its type, its data and a checksum. A text's data begins with its keyword.
  for (let at = 8; at + 12 <= bytes.length; at += 12 + view.getUint32(at)) {
    const kind = lettersOf(bytes.subarray(at + 4, at + 12));
    const data = bytes.subarray(at + 12, at + 8 + view.getUint32(at));
    if (kind === "tEXtmsr\0") return data;
    if (kind === "zTXtmsr\0") return inflated(data.subarray(1));
    if (kind === "iTXtmsr\0") {
      const text = data.subarray(data.indexOf(0, data.indexOf(0, 2) + 1) + 1); // After two more names.
      return data[0] ? inflated(text) : text;
    }
  }
}

// The compact MSR in a PNG or an SVG. Undefined if this is neither.
export async function recordIn(bytes) {
  const head = lettersOf(bytes.subarray(0, 1000));
  let record;
  if (head.startsWith("\x89PNG")) record = await inPng(bytes).catch(() => null);
  else if (/^(\xef\xbb\xbf)?\s*<(svg|\?xml|!DOCTYPE svg)/.test(head)) {
    record = new TextEncoder().encode(new TextDecoder().decode(bytes).match(IN_SVG)?.[1]);
  } else return;
  if (!record?.length) throw new Error("this picture carries no game: editors and web sites often remove it");
  return record;
}
