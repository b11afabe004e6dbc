// Calls the server, and turns every way of failing into one kind of error.

const KINDS_BY_STATUS = { 403: "keyNeeded", 413: "tooLong", 429: "busy" };

// `kind` names one of the page's messages, and `detail` is the server's own.
export class Failure extends Error {
  constructor(kind, detail = "") {
    super(kind);
    Object.assign(this, { kind, detail });
  }
}

export async function ask(path, options = {}) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Failure("unreachable");
  }
  if (response.ok) return response;
  const detail = (await response.json().catch(() => ({}))).error ?? `HTTP ${response.status}`;
  const kind = KINDS_BY_STATUS[response.status] ?? (response.status < 500 ? "refused" : "failed");
  throw new Failure(kind, kind === "keyNeeded" || kind === "busy" ? "" : detail);
}

export async function askForJson(path, options = {}) {
  const response = await ask(path, options);
  return response.json().catch((error) => {
    throw options.signal?.aborted ? error : new Failure("failed");
  });
}
