// The ids that the reader of DSH's logs gives the same events.

import { createHash } from "node:crypto";

const MAX_ID_CHARS = 256;

/** @param {(string | number)[]} parts */
export function derivedId(...parts) {
  const joined = parts.join(":");
  if ([...joined].length <= MAX_ID_CHARS) return joined;
  return createHash("sha256").update(JSON.stringify(joined)).digest("hex").slice(0, 32);
}
