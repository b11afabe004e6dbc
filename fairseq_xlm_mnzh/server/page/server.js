// Calls the server, and turns every way of failing into one kind of error.

const KINDS_BY_STATUS = { 403: "keyNeeded", 413: "tooLong", 429: "busy", 502: "unreachable", 503: "unreachable" };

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
  const { error = `HTTP ${response.status}`, code } = await response.json().catch(() => ({}));
  if (!code && response.status in KINDS_BY_STATUS) throw new Failure(KINDS_BY_STATUS[response.status]);
  throw new Failure(code ?? (response.status < 500 ? "refused" : "failed"), error);
}

export async function askForJson(path, options = {}) {
  const response = await ask(path, options);
  return response.json().catch((error) => {
    throw options.signal?.aborted ? error : new Failure("failed");
  });
}
