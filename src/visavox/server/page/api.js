// Calls to the service. The token lasts as long as the tab.

export const setToken = (token) => sessionStorage.setItem("token", token);

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  setToken(token);
  history.replaceState(null, "", location.pathname);
}

export async function call(method, path, files) {
  const body = files && new FormData();
  for (const file of files ?? []) body.append("files", file);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`v1/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The service does not answer. Check that it is running, then try again.");
  });
  if (response.status === 401) {
    sessionStorage.removeItem("token");
    dispatchEvent(new Event("signed-out"));
    throw new Error("That token is not valid.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The service answered with status ${response.status}.`);
  return answer;
}
