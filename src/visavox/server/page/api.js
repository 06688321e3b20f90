// Calls to the service, and tokens as people hand them over.

const PATIENCE_MS = 30_000;
const UNREACHABLE = "The service does not answer. Check that it is running, then try again.";

export class ServiceError extends Error {
  // The status is 0 if there was no answer.
  constructor(status, problem = {}, wait = 0) {
    super(problem.detail ?? ([0, 502, 504].includes(status) ? UNREACHABLE : `The service answered with status ${status}.`));
    Object.assign(this, { status, problem, wait });
  }
}

// A caller that gives a signal does its own giving up.
export async function request(token, method, path, { json, form, signal, asFile } = {}) {
  const headers = { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` };
  if (json) headers["Content-Type"] = "application/json";
  const body = json ? JSON.stringify(json) : form && formData(form);
  try {
    const response = await fetch(`v1/${path}`, { method, headers, body, signal: signal ?? AbortSignal.timeout(PATIENCE_MS) });
    if (response.ok) return await (asFile ? response.blob() : response.json());
    const problem = await response.json().catch(() => ({}));
    throw new ServiceError(response.status, problem, Number(response.headers.get("Retry-After")));
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof ServiceError ? error : new ServiceError(0);
  }
}

function formData(fields) {
  const data = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter(Boolean)) data.append(name, value);
  }
  return data;
}

// A browser would read these two names as steps in the path.
export function inPath(name) {
  if (/^\s*\.{0,2}\s*$/.test(name)) throw new Error("A name needs a visible character, and cannot be . or ..");
  return encodeURIComponent(name.toWellFormed?.() ?? name);
}

export const isKiosk = (role) => role === "kiosk" || role === "attended";

// Null for a token that the service does not know.
export const roleOf = (token) =>
  request(token, "GET", "role").then(
    ({ role }) => role,
    (error) => (error.status === 401 ? null : error.problem.detail?.includes("/v1/events") ? "events" : Promise.reject(error)),
  );

// From a token or its whole link, with whatever quotes and invisible characters a mail or a chat has added.
export function tokenIn(text) {
  const visible = text.replace(/[\p{Cc}\p{Cf}]/gu, "");
  const linked = /#token=(\S+)/.exec(visible)?.[1];
  const token = linked ? unescaped(linked) : visible;
  return token.replace(/^[\s"'`<\p{Pi}\p{Pf}„‚]+|[\s"'`>\p{Pi}\p{Pf}]+$/gu, "").replace(/^bearer\s+/i, "");
}

function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return null;
  const token = tokenIn(location.hash);
  history.replaceState(null, "", location.pathname);
  return token;
}

// An administrator's token lasts as long as the tab. A kiosk's must outlast a power cut.
const kept = (storage, name) => ({
  get: () => storage.getItem(name),
  set: (token) => storage.setItem(name, token),
  forget: () => storage.removeItem(name),
});
export const adminToken = kept(sessionStorage, "token");
export const kioskToken = kept(localStorage, "kiosk-token");
